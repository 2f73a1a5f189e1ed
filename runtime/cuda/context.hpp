// Lends one of HMR's CUDA contexts to a thread that is not a GPU executor, and then restores that
// thread's state. Any thread may call these.
//
// cudaSetDevice cannot restore it: on a thread that has not used CUDA, that creates a context on
// GPU 0, which may be another rank's. So this uses the driver API's context stack.
#pragma once

#include <cuda.h>

namespace hmr::detail {

// Returns null if the calling thread has no context.
CUcontext current_context();

class ContextScope {
 public:
  // It does nothing if the context is null, or if CUDA has shut down.
  explicit ContextScope(CUcontext context) noexcept;
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  bool is_pushed_;
};

}  // namespace hmr::detail
