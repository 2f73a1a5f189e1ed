cmake_minimum_required(VERSION 3.25)
project(HMR VERSION 0.1.0 DESCRIPTION "Heterogeneous MapReduce for C++" LANGUAGES C CXX)

option(HMR_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(HMR_BUILD_TESTS "Build the tests" OFF)
option(HMR_WARNINGS_AS_ERRORS "Fail on a warning in HMR's own code" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out as an installation is, and hmrc finds its parts from its own place.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(xxhash REQUIRED libxxhash>=0.8)

set(HMR_GPU auto CACHE STRING "What hmrc makes of the stages: auto, cuda, emulated or none")
set_property(CACHE HMR_GPU PROPERTY STRINGS auto cuda emulated none)
if(NOT HMR_GPU STREQUAL "none")
  find_package(CUDAToolkit 12.1 QUIET GLOBAL)
endif()

add_library(hmr_warnings INTERFACE)
target_compile_options(hmr_warnings INTERFACE
  -Wall -Wextra -Wpedantic $<$<BOOL:${HMR_WARNINGS_AS_ERRORS}>:-Werror>)

add_subdirectory(dsl)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(tools/emulator)
include(tools/cmake/HMRTargets.cmake)
include(tools/cmake/Install.cmake)

# hmrc links every program against the runtime, and those with kernels against more.
add_dependencies(hmrc hmr_runtime)
if(TARGET hmr_cuda)
  add_dependencies(hmrc hmr_cuda)
  # With a toolkit that the emulator is not tested on, it must not stand between a user and hmrc.
  if(CUDAToolkit_VERSION_MAJOR EQUAL 13)
    add_dependencies(hmrc hmr_emulator)
  endif()
endif()

if(HMR_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(HMR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(test/emulator)
  add_subdirectory(tools/gpu_check)
endif()
