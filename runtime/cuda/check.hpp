// Turns the result of a CUDA call into an exception. Any thread may call it.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <string>

#include "gpu/driver.hpp"

namespace hmr::detail {

// The first sticky error sets this for the rest of the process.
inline std::atomic<bool> cuda_has_faulted = false;

// The errors of which CUDA's reference says that the process must be terminated and relaunched.
constexpr bool is_sticky(cudaError_t result) {
  switch (result) {
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorMpsClientTerminated:
    case cudaErrorExternalDevice:
#if CUDART_VERSION >= 12080
    case cudaErrorContained:
    case cudaErrorTensorMemoryLeak:
#endif
      return true;
    default: return false;
  }
}

inline void check_cuda(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  const std::string message = std::string(call) + ": " + cudaGetErrorString(result);
  cudaGetLastError();  // or the next launch would be blamed too
  // Even a launch may need memory, for its code and its stacks.
  if (result == cudaErrorMemoryAllocation) throw DoesNotFit();
  if (!is_sticky(result)) throw GpuError(message);
  cuda_has_faulted = true;
  throw GpuError(message + "; after such a fault CUDA can use no GPU again in this process");
}

}  // namespace hmr::detail
