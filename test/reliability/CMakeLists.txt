set(HMR_GPU none)
hmr_add_executable(reliability_tests checkpoint_test.cpp loop_test.cpp memory_test.cpp
  progress_test.cpp)
set_target_properties(reliability_tests PROPERTIES UNITY_BUILD ON)
target_compile_definitions(reliability_tests PRIVATE HMR_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
target_link_libraries(reliability_tests PRIVATE GTest::gmock_main)

hmr_add_executable(fault_runs fault_runs.cpp injection.cpp)
target_link_libraries(fault_runs PRIVATE GTest::gtest)
foreach(call write pwrite fsync rename linkat _Znwm)
  target_link_options(fault_runs PRIVATE LINKER:--wrap=${call})
endforeach()

hmr_add_executable(ordeals ordeals.cpp)

foreach(target reliability_tests fault_runs ordeals)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  target_include_directories(${target} PRIVATE ..)
  target_compile_options(${target} PRIVATE -O1)
  target_link_libraries(${target} PRIVATE hmr_warnings)
endforeach()

add_test(NAME reliability COMMAND reliability_tests --gtest_random_seed=1)
add_test(NAME faults COMMAND fault_runs)
add_test(NAME hosts COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/hosts.sh ${PROJECT_BINARY_DIR})
if(HMR_SLOW_TESTS)
  add_test(NAME slurm COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/slurm.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(slurm PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
endif()
set_tests_properties(reliability faults hosts PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
if(mpirun_version MATCHES HYDRA)  # it passes Open MPI's options
  set_tests_properties(hosts PROPERTIES DISABLED ON)
endif()
