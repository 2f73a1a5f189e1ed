#include "cuda/context.hpp"

#include <cuda_runtime_api.h>

#include "cuda/check.hpp"

namespace hmr::detail {
namespace {

// A program is not linked with libcuda, so that it also starts where there is no driver.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  constexpr unsigned kVersion = 12000;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &function, kVersion, cudaEnableDefault), name);
#else
  check_cuda(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), name);
#endif
  if (function == nullptr) throw GpuError(std::string("the NVIDIA driver lacks ") + name);
  return reinterpret_cast<Function*>(function);
}

struct ContextCalls {
  CUresult (*get)(CUcontext*) = driver_function<CUresult(CUcontext*)>("cuCtxGetCurrent");
  CUresult (*push)(CUcontext) = driver_function<CUresult(CUcontext)>("cuCtxPushCurrent");
  CUresult (*pop)(CUcontext*) = driver_function<CUresult(CUcontext*)>("cuCtxPopCurrent");
};

// Only the first call can throw, and a scope's context always comes from an earlier call.
const ContextCalls& calls() {
  static const ContextCalls found;
  return found;
}

}  // namespace

CUcontext current_context() {
  CUcontext context = nullptr;
  return calls().get(&context) == CUDA_SUCCESS ? context : nullptr;
}

ContextScope::ContextScope(CUcontext context) noexcept
    : is_pushed_(context != nullptr && calls().push(context) == CUDA_SUCCESS) {}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (is_pushed_) calls().pop(&popped);
}

}  // namespace hmr::detail
