add_simulated(contract "" ${here}/contract/main.cu -O0 ${sanitize})
add_suite(contract ${CMAKE_CURRENT_BINARY_DIR}/contract)

if(TARGET multi_gpu)
  add_executable(real_contract contract/main.cu)
  add_suite(real_contract real_contract)
endif()
