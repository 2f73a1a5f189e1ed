# The programs that tools/gpu-check packs beside the samples and the tests. None is part of `all`.
if(NOT HMR_BUILD_SAMPLES OR NOT TARGET hmr_cuda OR NOT HMR_GPU MATCHES "^(auto|cuda)$")
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
set(HMR_GPU cuda)

add_executable(gpu_check_inputs inputs.cpp)
hmr_add_executable(gpu_check_rounds rounds.cpp)
target_link_libraries(gpu_check_inputs PRIVATE hmr_warnings)
target_link_libraries(gpu_check_rounds PRIVATE hmr_warnings)

# For the same GPUs as hmrc's kernels, and with PTX that the emulator can read.
add_custom_command(
  OUTPUT peers.o
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 -O2
          --expt-relaxed-constexpr --no-compress -gencode=arch=compute_80,code=sm_80
          -gencode=arch=compute_90,code=[sm_90,compute_90] -Xcompiler=-fPIC
          -MD -MF ${CMAKE_CURRENT_BINARY_DIR}/peers.d -c ${CMAKE_CURRENT_SOURCE_DIR}/peers/main.cu
          -o ${CMAKE_CURRENT_BINARY_DIR}/peers.o
  DEPENDS peers/main.cu
  DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/peers.d
  COMMENT "Compiling the hand-written jobs with nvcc"
  VERBATIM)
add_executable(gpu_check_peers ${CMAKE_CURRENT_BINARY_DIR}/peers.o)
target_link_libraries(gpu_check_peers PRIVATE CUDA::cudart_static)

set_target_properties(gpu_check_inputs gpu_check_rounds gpu_check_peers PROPERTIES
  LINKER_LANGUAGE CXX EXCLUDE_FROM_ALL ON)
add_emulated_copy(gpu_check_rounds EXCLUDE_FROM_ALL)
add_emulated_copy(gpu_check_peers EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/peers.o)
