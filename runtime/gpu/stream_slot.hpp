// A stream slot is the right to run one task on a GPU, together with a CUDA stream and the pinned
// memory that tasks reuse. While one slot's task waits, the executor runs the others, so that
// uploads, kernels and downloads overlap.
#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/counter_deltas.hpp"
#include "gpu/async.hpp"
#include "gpu/gpu.hpp"
#include "gpu/pinned_buffer.hpp"

namespace hmr::detail {

// Host bytes that are contiguous with the neighbouring parts on the device.
struct HostPart {
  std::byte* data;  // null for padding, which is neither read nor written on the host
  std::size_t size;
  std::uint64_t shift = 0;  // for offsets: how much greater they are on the device
};

class StreamSlot {
 public:
  explicit StreamSlot(Gpu& gpu) : gpu_(gpu), staging_(gpu.driver), input_(gpu.driver) {}

  [[nodiscard]] Gpu& gpu() const { return gpu_; }
  [[nodiscard]] Stream& stream();
  // Buffers for reading the splits of a task.
  [[nodiscard]] std::vector<Buffer>& scratch() { return scratch_; }
  // Pinned memory into which a task reads its files. No copy from it may be in flight.
  std::span<std::byte> pinned_input(std::size_t bytes) { return input_.reserve(bytes); }
  // What the task has added to counters.
  [[nodiscard]] CounterDeltas& deltas() { return deltas_; }

  // The slot shares the memory until the task ends, so none is reused under a running kernel.
  DeviceMemory allocate(std::size_t bytes) { return hold(gpu_.pool->allocate(bytes)); }
  template <class T>
  T* allocate_array(std::size_t count) {
    return reinterpret_cast<T*>(allocate(count * sizeof(T)).get());
  }
  template <class T>
  T* allocate_zeros(std::size_t count) {
    T* const array = allocate_array<T>(count);
    stream().clear(array, count * sizeof(T));
    return array;
  }
  DeviceMemory hold(DeviceMemory memory) { return held_.emplace_back(std::move(memory)); }
  // These release memory early: one array, or all that was allocated since `held()` had this value,
  // but for `kept`. The stream must be idle.
  void release(const void* array);
  void release_since(std::size_t held, const void* kept = nullptr);
  [[nodiscard]] std::size_t held() const { return held_.size(); }
  // Waits for the stream, whatever state it is in, and releases the task's memory.
  void end_task() noexcept;

  // Awaiting this waits until the stream is idle. It throws a GpuError if some of the work has
  // failed.
  struct Drained : std::suspend_always {
    StreamSlot* stream_slot;
    void await_suspend(std::coroutine_handle<> task) const noexcept {
      stream_slot->waiting_ = task;
    }
    void await_resume() const;
  };
  [[nodiscard]] Drained drained() { return {{}, this}; }
  // Resumes the task if what it waits for has happened.
  bool poll();

  // The host's bytes have been read when this returns, but the copy may still be in flight.
  Async<> upload(std::byte* to, std::span<const HostPart> parts);
  // This waits for all earlier work on the stream too.
  Async<> download(const std::byte* from, std::span<const HostPart> parts);
  template <class T>
  Async<std::vector<T>> download_array(const T* from, std::size_t count) {
    std::vector<T> items(count);
    const HostPart part{reinterpret_cast<std::byte*>(items.data()), count * sizeof(T)};
    co_await download(reinterpret_cast<const std::byte*>(from), {&part, 1});
    co_return items;
  }

  template <class T>
  Async<T> download_value(const T* from) {
    const std::vector<T> one = co_await download_array(from, 1);
    co_return one.front();
  }
  // Returns a copy in device memory.
  template <class T>
  Async<const T*> upload_array(std::span<const T> items) {
    T* const copy = allocate_array<T>(items.size());
    const HostPart part{reinterpret_cast<std::byte*>(const_cast<T*>(items.data())),
                        items.size_bytes()};
    co_await upload(reinterpret_cast<std::byte*>(copy), {&part, 1});
    co_return copy;
  }

  // Launches one of the runtime's own kernels, with the scratch memory that it asks for.
  template <class Kernel>
  void run(Kernel kernel) {
    std::size_t scratch_bytes = 0;
    if constexpr (requires { kernel.scratch; }) {
      kernel.scratch = {nullptr, &scratch_bytes};
      stream().run(kernel);
      kernel.scratch.memory = allocate(scratch_bytes).get();
    }
    stream().run(kernel);
  }

  // These two run CopySegments and JoinLines, for lists of any length in any memory.
  Async<> copy_segments(std::span<const Segment> segments);
  Async<> join_lines(std::span<const TextPiece> pieces, std::byte* text, std::uint64_t* offsets);

 private:
  // Returns pinned memory for `wanted` bytes, or for as many as the staging buffer allows.
  Async<std::span<std::byte>> take_staging(std::size_t wanted);
  // Moves the first of `items`, as many as there is room for, to pinned memory.
  template <class T>
  Async<std::span<const T>> stage_some(std::span<const T>& items);

  Gpu& gpu_;
  PinnedBuffer staging_;
  PinnedBuffer input_;
  std::unique_ptr<Stream> stream_;
  std::size_t staged_ = 0;  // since the stream was last idle
  std::vector<Buffer> scratch_;
  CounterDeltas deltas_;
  std::vector<DeviceMemory> held_;
  std::coroutine_handle<> waiting_;
  std::exception_ptr failure_;
};

}  // namespace hmr::detail
