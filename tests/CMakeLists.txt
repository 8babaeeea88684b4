include(CheckCXXSourceRuns)
set(CMAKE_REQUIRED_FLAGS -fsanitize=address,undefined)
check_cxx_source_runs("int main() {}" HAVE_SANITIZERS)
unset(CMAKE_REQUIRED_FLAGS)
if(HAVE_SANITIZERS)
  set(sanitize --sanitize)
else()
  message(NOTICE "skipped: the sanitizers, which this compiler lacks")
endif()

string(REGEX MATCH "^[0-9]+" major "${CMAKE_CXX_COMPILER_VERSION}")
find_program(GCOV NAMES gcov-${major} gcov)
if(GCOV AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(coverage --coverage)
else()
  message(NOTICE "skipped: line coverage, which needs g++ and gcov")
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(lesson ${PROJECT_SOURCE_DIR}/multi_gpu.cu)
file(GLOB_RECURSE shared CONFIGURE_DEPENDS simulator/* support/*)

# Builds SOURCE for the simulator. The remaining arguments go to simulator/nvcc.
function(add_simulated name machine source)
  file(GLOB headers CONFIGURE_DEPENDS ${name}/*.h)
  add_custom_command(
    OUTPUT ${name}
    COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER} SIM_MACHINE=${machine}
            ${here}/simulator/nvcc ${ARGN} -o ${CMAKE_CURRENT_BINARY_DIR}/${name} ${source}
    DEPENDS ${source} ${lesson} ${shared} ${headers}
    VERBATIM)
  add_custom_target(build_${name} ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

add_simulated(lesson_checked "" ${lesson} -O0 ${sanitize} ${coverage})
add_simulated(lesson_fast "" ${lesson} -O2)
add_simulated(lesson_cuda13 runtime=13.0 ${lesson} -O0 ${sanitize} ${coverage})
add_simulated(unit "" ${here}/unit/main.cu -O0 ${sanitize} ${coverage})

file(GLOB run_sources CONFIGURE_DEPENDS end_to_end/*.cpp)
add_executable(end_to_end ${run_sources})
set_target_properties(end_to_end PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(
  end_to_end PRIVATE ROOT_DIR="${PROJECT_SOURCE_DIR}"
               BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}")

function(add_suite name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(
    ${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endfunction()

include(contract/suites.cmake)
include(programs/suites.cmake)
include(kernels/suites.cmake)
if(TARGET multi_gpu)
  include(two_contexts/suites.cmake)
endif()

add_suite(unit ${CMAKE_CURRENT_BINARY_DIR}/unit)
set(suites add sweep planted classics failures exercise wrong_answers explanations machines
           short_lessons links reuse part_one command_line source starter launcher recording)
foreach(suite ${suites})
  add_suite(${suite} end_to_end ${suite}.)
endforeach()
if(coverage)
  add_suite(coverage ${CMAKE_COMMAND} -E env GCOV=${GCOV} ${here}/coverage
            ${CMAKE_CURRENT_BINARY_DIR})
  set_tests_properties(coverage PROPERTIES DEPENDS "unit;${suites}")
endif()

find_program(PYTHON python3)
if(PYTHON)
  add_suite(notebook_is_current ${PYTHON} ${PROJECT_SOURCE_DIR}/evidence/notebook/make.py --check)
  add_suite(mark ${PYTHON} -m unittest discover -s ${here}/mark)
  set_property(TEST mark APPEND PROPERTY ENVIRONMENT
               SIMULATED_LESSON=${CMAKE_CURRENT_BINARY_DIR}/lesson_fast)
else()
  message(NOTICE "skipped: the notebook and mark, which need python3")
endif()

if(TARGET multi_gpu)
  foreach(suite gpu no_driver)
    add_suite(real_${suite} end_to_end ${suite}.)
    set_property(TEST real_${suite} APPEND PROPERTY ENVIRONMENT
                 MULTI_GPU=$<TARGET_FILE:multi_gpu>)
  endforeach()
else()
  message(NOTICE "skipped: the tests on the real runtime, which need nvcc")
endif()

add_suite(evidence_is_current ${here}/evidence_is_current)
