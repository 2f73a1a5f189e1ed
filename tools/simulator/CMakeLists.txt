add_executable(simulator bound.cpp job.cpp main.cpp network.cpp pass.cpp studies.cpp)
set_target_properties(simulator PROPERTIES
  UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(simulator PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(simulator PRIVATE hmr_runtime hmr_fmt hmr_warnings CLI11::CLI11)
if(NOT HMR_BUILD_TESTS)
  set_target_properties(simulator PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
