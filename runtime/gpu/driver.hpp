// The interface through which the runtime uses CUDA. runtime/cuda implements it in a library that
// only programs with kernels link, so everything here builds and runs without the CUDA toolkit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include <hmr/runtime/error.hpp>

#include "gpu/stream.hpp"

namespace hmr::detail {

struct GpuInfo {
  std::string name;
  std::string uuid;  // the same in every process that sees this GPU
  std::uint64_t memory = 0;
  std::string why_unusable{};  // a sentence that names the GPU, or empty

  [[nodiscard]] bool is_usable() const { return why_unusable.empty(); }
  auto fields() { return std::tie(name, uuid, memory, why_unusable); }
};

struct GpuSurvey {
  std::vector<GpuInfo> visible;  // by CUDA's ordinal; empty unless one is usable
  std::string why_none;

  auto fields() { return std::tie(visible, why_none); }
};

// A CUDA call has failed, or a kernel has faulted.
class GpuError : public Error {
  using Error::Error;
};

// A task cannot run on its GPU as it is: it lacks memory, has too many rows, or has unequal keys
// with one hash. A smaller task might run, and a CPU can.
struct DoesNotFit : std::runtime_error {
  DoesNotFit() : runtime_error("out of GPU memory") {}
};

// Any thread may call the driver, and only `attach` changes that thread's current device. A GPU is
// named by its ordinal among the visible ones.
class Driver {
 public:
  // This starts CUDA, which can take longer than a small job.
  virtual GpuSurvey survey() = 0;
  // Returns a cheap key that changes whenever the survey may have. Empty if there is no such key.
  virtual std::string survey_key() = 0;
  // Whether a call has reported a kernel's fault. That ends CUDA for the whole process, on all
  // GPUs.
  virtual bool has_faulted() { return false; }
  virtual std::unique_ptr<Stream> make_stream(int gpu) = 0;
  // Makes `gpu` the calling thread's device, and returns those `peers` whose memory its kernels can
  // then read. With `stack_bytes` of 0, CUDA's default stack size stays.
  virtual std::vector<int> attach(int gpu, std::span<const int> peers, std::size_t stack_bytes) = 0;
  // Makes `gpu` the calling thread's device while the result lives. Returns null if no thread has
  // attached to it.
  virtual std::shared_ptr<void> select(int /*gpu*/) { return nullptr; }

  // Returns the GPU that has this memory, if any, once all its work has ended. Any thread may then
  // `read` from it.
  virtual std::optional<int> wait_for_owner(const void* /*memory*/) { return std::nullopt; }

  // Compiles PTX, and returns a kernel of it that a Stream of any GPU can launch.
  virtual const void* load_kernel(const char* ptx, const char* name) = 0;

  // Allocates on the calling thread's GPU. Returns null if that is full.
  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void free(std::byte* memory) noexcept = 0;
  // Copies to host memory concurrently with the streams, and waits once for all copies.
  virtual void read(int gpu, std::span<const HostRead> reads) = 0;
  virtual std::byte* allocate_pinned(std::size_t bytes) = 0;
  virtual void free_pinned(std::byte* memory) noexcept = 0;

  // Marks a range for a profiler such as Nsight Systems. Ranges may overlap, as a GPU's tasks do.
  virtual std::uint64_t begin_range(const char* /*name*/) { return 0; }
  virtual void end_range(std::uint64_t /*range*/) {}

 protected:
  ~Driver() = default;
};

}  // namespace hmr::detail

// This is null in a program that was linked without CUDA. It has C linkage so that hmrc can name it
// to the linker.
extern "C" __attribute__((weak)) hmr::detail::Driver* hmr_cuda_driver();
