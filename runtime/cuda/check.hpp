#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "gpu/driver.hpp"

namespace hmr::detail {

inline void check_cuda(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  const std::string message = std::string(call) + ": " + cudaGetErrorString(result);
  cudaGetLastError();  // or the next launch would be blamed too
  // Even a launch may need memory, for its code and its stacks.
  if (result == cudaErrorMemoryAllocation) throw DoesNotFit();
  throw GpuError(message);
}

}  // namespace hmr::detail
