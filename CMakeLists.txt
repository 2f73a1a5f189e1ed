cmake_minimum_required(VERSION 3.25)
project(HMR VERSION 0.1.0 DESCRIPTION "Heterogeneous MapReduce for C++" LANGUAGES C CXX)

option(HMR_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(HMR_BUILD_TESTS "Build the tests" OFF)
option(HMR_WARNINGS_AS_ERRORS "Fail on a warning in HMR's own code" OFF)
option(HMR_PACK_FOR_ALL_GPUS "Compile all that tools/gpu-check packs for sm_75, sm_80 and sm_90" OFF)
set(HMR_SANITIZE "" CACHE STRING "Sanitizers for the runtime and its programs, as -fsanitize takes them")

include(tools/cmake/HMRTargets.cmake)
include(tools/cmake/Build.cmake)
include(tools/cmake/Dependencies.cmake)

add_library(hmr_warnings INTERFACE)
target_compile_options(hmr_warnings INTERFACE
  -Wall -Wextra -Wpedantic $<$<BOOL:${HMR_WARNINGS_AS_ERRORS}>:-Werror>)

add_subdirectory(dsl)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(tools/emulator)

add_executable(HMR::hmrc ALIAS hmrc)
_hmr_add_interface(runtime hmr_runtime)
_hmr_add_dislib("${PROJECT_BINARY_DIR}/include;${MPI_C_INCLUDE_DIRS}")
if(PROJECT_IS_TOP_LEVEL)
  set_property(TARGET HMR::runtime PROPERTY SYSTEM OFF)  # so that clang-tidy reads the headers
  include(tools/cmake/Install.cmake)
endif()

# hmrc links every program against the runtime, and those with kernels against more.
add_dependencies(hmrc hmr_runtime hmr_plugins hmr-struct)
if(TARGET hmr_cuda)
  _hmr_add_gpu_targets($<LINK_ONLY:hmr_cuda> $<LINK_ONLY:hmr_emulator>)
  add_dependencies(hmrc hmr_cuda)
  # With a toolkit that the emulator is not tested on, it must not stand between a user and hmrc.
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_property(TARGET hmr_emulator PROPERTY EXCLUDE_FROM_ALL ON)
  elseif(CUDAToolkit_VERSION_MAJOR EQUAL 13)
    add_dependencies(hmrc hmr_emulator)
  endif()
endif()

if(HMR_BUILD_SAMPLES)
  add_subdirectory(samples)
  add_subdirectory(tools/benchmarks)
  add_subdirectory(tools/simulator)
endif()
if(HMR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(test/emulator)
  add_subdirectory(tools/gpu_check)
endif()
