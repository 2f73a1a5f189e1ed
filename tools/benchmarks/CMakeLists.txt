hmr_add_executable(plan_jobs plan_jobs.cpp)
target_link_libraries(plan_jobs PRIVATE hmr_warnings)
set_target_properties(plan_jobs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
if(NOT HMR_BUILD_TESTS)
  set_target_properties(plan_jobs PROPERTIES EXCLUDE_FROM_ALL ON)
elseif(TARGET hmr_cuda)
  add_emulated_copy(plan_jobs)
endif()

set(HMR_GPU none)
hmr_add_executable(timed_jobs timed_jobs.cpp)
target_link_libraries(timed_jobs PRIVATE hmr_warnings)
set_target_properties(timed_jobs PROPERTIES
  EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
