#include "gpu/driver.hpp"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

#include <future>
#include <map>
#include <mutex>

#include "cuda/check.hpp"
#include "cuda/context.hpp"
#include "cuda/stream.hpp"
#include "cuda/survey.hpp"

namespace hmr::detail {
namespace {

// A GPU executor's thread stays attached to its GPU. Any other thread borrows a context for each
// call.
thread_local bool attached = false;

// The program may have set a higher limit for its own kernels.
void raise_stack_limit(std::size_t bytes) {
  std::size_t limit = 0;
  check_cuda(cudaDeviceGetLimit(&limit, cudaLimitStackSize), "cudaDeviceGetLimit");
  if (limit >= bytes) return;
  check_cuda(cudaDeviceSetLimit(cudaLimitStackSize, bytes), "cudaDeviceSetLimit");
}

// Without access CUDA copies through the host, so a refusal costs only speed.
bool enable_access(int gpu, int peer) {
  int is_possible = 0;
  check_cuda(cudaDeviceCanAccessPeer(&is_possible, gpu, peer), "cudaDeviceCanAccessPeer");
  if (is_possible == 0) return false;
  const cudaError_t result = cudaDeviceEnablePeerAccess(peer, 0);
  if (result != cudaSuccess) cudaGetLastError();
  return result == cudaSuccess || result == cudaErrorPeerAccessAlreadyEnabled;
}

class CudaDriver final : public Driver {
 public:
  GpuSurvey survey() override { return survey_cuda(); }
  std::string survey_key() override { return cuda_survey_key(); }
  bool has_faulted() override { return cuda_has_faulted; }

  std::unique_ptr<Stream> make_stream(int gpu) override { return make_cuda_stream(gpu); }

  std::vector<int> attach(int gpu, std::span<const int> peers, std::size_t stack_bytes) override {
    check_cuda(cudaSetDevice(gpu), "cudaSetDevice");
    attached = true;
    remember(gpu, current_context());
    if (stack_bytes != 0) raise_stack_limit(stack_bytes);
    std::vector<int> reached;
    for (const int peer : peers) {
      if (peer == gpu || enable_access(gpu, peer)) reached.push_back(peer);
    }
    return reached;
  }

  std::shared_ptr<void> select(int gpu) override {
    CUcontext context = context_of(gpu);
    return context != nullptr ? std::make_shared<ContextScope>(context) : nullptr;
  }

  std::optional<int> wait_for_owner(const void* memory) override {
    cudaPointerAttributes found{};
    check_cuda(cudaPointerGetAttributes(&found, memory), "cudaPointerGetAttributes");
    if (found.type != cudaMemoryTypeDevice && found.type != cudaMemoryTypeManaged) return {};
    if (context_of(found.device) == nullptr) {
      // Another thread finds the context, since this one must keep its device.
      std::async(std::launch::async, [&] { attach(found.device, {}, 0); }).get();
    }
    const ContextScope scope(context_of(found.device));
    check_cuda(cudaDeviceSynchronize(), "the program's own work on the GPU");
    return found.device;
  }

  // The library stays loaded, as the program's own kernels do.
  const void* load_kernel([[maybe_unused]] const char* ptx, const char* name) override {
#if CUDART_VERSION >= 12080
    const std::string loading = std::string("loading the PTX of ") + name;
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    check_cuda(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0),
               loading.c_str());
    check_cuda(cudaLibraryGetKernel(&kernel, library, name), loading.c_str());
    return kernel;
#else
    throw GpuError(std::string(name) + " is in a .ptx file, which needs CUDA 12.8 or later");
#endif
  }

  std::byte* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t result = cudaMalloc(&memory, bytes);
    if (result == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check_cuda(result, "cudaMalloc");
    return static_cast<std::byte*>(memory);
  }

  // The default stream does not wait for the stream slots, whose streams are non-blocking.
  void read(int gpu, std::span<const HostRead> reads) override {
    const ContextScope scope(attached ? nullptr : context_of(gpu));
    for (const auto& [to, from, bytes] : reads) {
      check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost), "cudaMemcpyAsync");
    }
    check_cuda(cudaStreamSynchronize(nullptr), "a copy");
  }

  std::byte* allocate_pinned(std::size_t bytes) override {
    const ContextScope scope(context_to_borrow());
    void* memory = nullptr;
    check_cuda(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable), "cudaHostAlloc");
    return static_cast<std::byte*>(memory);
  }

  // These fail only after a fault that has been reported, or when CUDA has already shut down.
  void free(std::byte* memory) noexcept override {
    const ContextScope scope(context_to_borrow());
    if (cudaFree(memory) != cudaSuccess) cudaGetLastError();
  }
  void free_pinned(std::byte* memory) noexcept override {
    const ContextScope scope(context_to_borrow());
    if (cudaFreeHost(memory) != cudaSuccess) cudaGetLastError();
  }

#ifdef NVTX_VERSION
  std::uint64_t begin_range(const char* name) override { return nvtxRangeStartA(name); }
  void end_range(std::uint64_t range) override { nvtxRangeEnd(range); }
#endif

 private:
  void remember(int gpu, CUcontext context) {
    const std::scoped_lock lock(mutex_);
    contexts_[gpu] = latest_ = context;
  }

  // Returns null until a GPU executor has attached to the GPU.
  CUcontext context_of(int gpu) {
    const std::scoped_lock lock(mutex_);
    const auto found = contexts_.find(gpu);
    return found == contexts_.end() ? nullptr : found->second;
  }

  // Returns any context. Some calls work in all of them, since the GPUs share one address space.
  CUcontext context_to_borrow() {
    if (attached) return nullptr;
    const std::scoped_lock lock(mutex_);
    return latest_;
  }

  std::mutex mutex_;
  std::map<int, CUcontext> contexts_;
  CUcontext latest_ = nullptr;
};

}  // namespace
}  // namespace hmr::detail

hmr::detail::Driver* hmr_cuda_driver() {
  // It is never destroyed, since a static Dataset may free its memory after main.
  static auto& driver = *new hmr::detail::CudaDriver;
  return &driver;
}
