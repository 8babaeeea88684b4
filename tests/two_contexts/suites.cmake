# Each real-runtime program again, from the same objects, linked to the shim.
find_package(CUDAToolkit REQUIRED)
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/wrap_flags OUTPUT_VARIABLE wraps
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${CMAKE_CURRENT_LIST_DIR}/shim.cpp)

add_library(shim OBJECT ${CMAKE_CURRENT_LIST_DIR}/shim.cpp)
target_link_libraries(shim PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
target_link_options(shim INTERFACE LINKER:${wraps})
add_executable(if_one_gpu ${CMAKE_CURRENT_LIST_DIR}/if_one_gpu.cpp)
target_link_libraries(if_one_gpu PRIVATE CUDA::cudart_static)

function(add_with_shim name original)
  add_executable(${name} $<TARGET_OBJECTS:${original}>)
  target_link_libraries(${name} PRIVATE shim ${ARGN})
  add_dependencies(${name} ${original})
endfunction()

add_with_shim(two_contexts_contract real_contract)
add_with_shim(two_contexts_programs real_programs ${openmp})
add_with_shim(two_contexts_lesson multi_gpu)
foreach(suite two_contexts_contract two_contexts_programs)
  add_suite(${suite} if_one_gpu $<TARGET_FILE:${suite}>)
endforeach()
add_suite(two_contexts_lessons if_one_gpu $<TARGET_FILE:end_to_end> gpu.)
set_property(TEST two_contexts_lessons APPEND PROPERTY ENVIRONMENT
             MULTI_GPU=$<TARGET_FILE:two_contexts_lesson>)
