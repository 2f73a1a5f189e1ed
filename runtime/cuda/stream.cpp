#include "cuda/stream.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <hmr/abi/device_kernel.hpp>

#include "cuda/check.hpp"
#include "cuda/steps.hpp"

namespace hmr::detail {
namespace {

// No generated kernel declares more static shared memory than this.
constexpr std::size_t kMostStaticSharedBytes = 1024;

class CudaStream final : public Stream {
 public:
  explicit CudaStream(int gpu)
      : gpu_(gpu),
        processors_(attribute(cudaDevAttrMultiProcessorCount)),
        blocks_per_processor_(attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / kBlockThreads),
        shared_bytes_(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - kMostStaticSharedBytes) {
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  // It fails only on a GPU whose fault has been reported.
  ~CudaStream() override { cudaStreamDestroy(stream_); }

  bool is_idle() override {
    if (!has_work_) return true;
    const cudaError_t state = cudaStreamQuery(stream_);
    if (state == cudaErrorNotReady) {
      cudaGetLastError();  // or the next launch might take it for its own
      return false;
    }
    check_cuda(state, "a kernel or a copy");
    has_work_ = false;
    return true;
  }

  void wait() override {
    if (has_work_) check_cuda(cudaStreamSynchronize(stream_), "a kernel or a copy");
    has_work_ = false;
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, for_work()), "cudaMemcpyAsync");
  }

  void copy_from_peer(void* to, const void* from, int peer, std::size_t bytes) override {
    if (bytes == 0) return;
    check_cuda(cudaMemcpyPeerAsync(to, gpu_, from, peer, bytes, for_work()), "cudaMemcpyPeerAsync");
  }

  void clear(void* memory, std::size_t bytes) override {
    if (bytes != 0) check_cuda(cudaMemsetAsync(memory, 0, bytes, for_work()), "cudaMemsetAsync");
  }

  unsigned multiprocessors() override { return processors_; }
  std::size_t shared_bytes() override { return shared_bytes_; }

  unsigned resident_blocks(const void* kernel, BlockShape shape) override {
    int& blocks = occupancy_[{kernel, shape}];
    if (blocks == 0) {
      allow(kernel, shape);
      check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                     &blocks, kernel, static_cast<int>(shape.threads), shape.shared_bytes),
                 "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    }
    return std::max(blocks, 1) * processors_;
  }

  void launch(const void* kernel, unsigned blocks, BlockShape shape,
              std::span<const void*> arguments) override {
    allow(kernel, shape);
    check_cuda(cudaLaunchKernel(kernel, blocks, shape.threads, const_cast<void**>(arguments.data()),
                                shape.shared_bytes, for_work()),
               "cudaLaunchKernel");
  }

  void run(const UntypedKernel& kernel) override {
    std::visit([&](const auto& each) { steps::launch(queue(), each); }, kernel);
  }

 private:
  // A kernel must opt in to more than 48 KiB. This asks for the maximum, so that one stream cannot
  // lower the limit while another launches.
  void allow(const void* kernel, BlockShape shape) {
    if (shape.shared_bytes == 0 || allowed_.contains(kernel)) return;
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(shared_bytes_)),
               "cudaFuncSetAttribute");
    allowed_.insert(kernel);
  }

  [[nodiscard]] unsigned attribute(cudaDeviceAttr which) const {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, which, gpu_), "cudaDeviceGetAttribute");
    return value;
  }

  cudaStream_t for_work() {
    has_work_ = true;
    return stream_;
  }

  steps::Queue queue() { return {for_work(), processors_ * blocks_per_processor_}; }

  int gpu_;
  unsigned processors_;
  unsigned blocks_per_processor_;
  std::size_t shared_bytes_;
  cudaStream_t stream_ = nullptr;
  bool has_work_ = false;  // since it was last seen to be idle
  std::set<const void*> allowed_;
  std::map<std::pair<const void*, BlockShape>, int> occupancy_;
};

}  // namespace

std::unique_ptr<Stream> make_cuda_stream(int gpu) { return std::make_unique<CudaStream>(gpu); }

}  // namespace hmr::detail
