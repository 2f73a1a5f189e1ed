# What tools/gpu-check packs: the programs that time HMR, and one shared runtime for them, the
# samples and the tests.
if(NOT HMR_BUILD_SAMPLES OR NOT TARGET hmr_cuda OR NOT HMR_GPU MATCHES "^(auto|cuda)$")
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
set(HMR_GPU cuda)
set(HMR_FLAGS --keep)

add_executable(gpu_check_inputs inputs.cpp)
hmr_add_executable(gpu_check_rounds rounds.cpp)
target_link_libraries(gpu_check_inputs PRIVATE hmr_warnings)
target_link_libraries(gpu_check_rounds PRIVATE hmr_warnings)

# For the same GPUs as hmrc's kernels, and with PTX that the emulator can read. The tests need only
# that PTX, which compiles in a quarter of the time.
set(peer_code -gencode=arch=compute_90,code=compute_90)
if(HMR_PACK_FOR_ALL_GPUS)
  list(APPEND peer_code -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80
    -gencode=arch=compute_90,code=sm_90)
endif()
set(peers ${CMAKE_CURRENT_BINARY_DIR}/peers.o)
add_custom_command(
  OUTPUT ${peers}
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${host_compiler}
          -std=c++20 -O2 --expt-relaxed-constexpr --no-compress -Xcompiler=-fPIC
          ${peer_code}
          -MD -MF ${peers}.d -MT peers.o  # nvcc would not escape a blank in the path
          -c ${CMAKE_CURRENT_SOURCE_DIR}/peers/main.cu -o ${peers}
  DEPENDS peers/main.cu
  DEPFILE ${peers}.d
  COMMENT "Compiling the hand-written jobs with nvcc"
  VERBATIM)
add_executable(gpu_check_peers ${peers})
target_link_libraries(gpu_check_peers PRIVATE CUDA::cudart_static)
set_target_properties(gpu_check_peers PROPERTIES LINKER_LANGUAGE CXX)
add_emulated_copy(gpu_check_rounds)
add_emulated_copy(gpu_check_peers ${peers})

# The runtime as a shared library. It is linked from the objects, so that it does not get the run
# path of the plugins, where conda's C++ library lies.
set(parts ${PROJECT_BINARY_DIR}/gpu-check-parts)
get_target_property(needed hmr_runtime LINK_LIBRARIES)
add_library(gpu_check_runtime SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:hmr_cuda>)
target_link_libraries(gpu_check_runtime PRIVATE ${needed} hmr_cuda HMR::cudart)
set_target_properties(gpu_check_runtime PROPERTIES OUTPUT_NAME hmr LIBRARY_OUTPUT_DIRECTORY ${parts})

# The emulator with the soname and the symbol version of CUDA's runtime. So both packs have the same
# programs, and differ in this one library.
add_library(gpu_check_emulator SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:hmr_emulator>)
target_link_libraries(gpu_check_emulator PRIVATE Threads::Threads)
target_link_options(gpu_check_emulator PRIVATE LINKER:--default-symver)
set_target_properties(gpu_check_emulator PROPERTIES
  OUTPUT_NAME cudart SOVERSION ${CUDAToolkit_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${parts}/emulator)

# Each line of this list names a program of the pack, and then what it is linked from.
find_package(GTest REQUIRED)
set(gtest $<TARGET_FILE:GTest::gmock_main> $<TARGET_FILE:GTest::gmock> $<TARGET_FILE:GTest::gtest>)
set(lines "peers;${peers}\n")
add_custom_target(gpu_check_parts DEPENDS gpu_check_runtime gpu_check_peers)
foreach(target gemv kmeans logreg scale_points stations sum tpch wordcount
    gpu_check_inputs gpu_check_rounds gpu_tests cluster_tests)
  string(REPLACE gpu_check_ "" name ${target})
  set(inputs $<TARGET_OBJECTS:${target}>)
  if(name MATCHES _tests$)
    list(APPEND inputs ${gtest})
  endif()
  string(APPEND lines "${name};${inputs}\n")
  add_dependencies(gpu_check_parts ${target})
endforeach()
if(NOT is_multi_config)  # tools/gpu-check builds one configuration
  file(GENERATE OUTPUT ${parts}/programs.txt CONTENT "${lines}")
endif()
