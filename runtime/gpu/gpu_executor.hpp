// The executor of one GPU: a thread outside oneTBB that keeps the CUDA context and the stream slots
// for as long as the engine lives. It starts with the first task, so a job that never uses the GPU
// pays nothing.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "gpu/stream_slot.hpp"
#include "sched/gpu_state.hpp"

namespace hmr::detail {

class GpuExecutor {
 public:
  using Work = std::function<Async<>(StreamSlot&)>;
  explicit GpuExecutor(Gpu gpu) : gpu_(std::move(gpu)) {}

  // Returns at once. `work` must not throw, and runs when a stream slot is free.
  void launch(Work work);
  // Starts a cold GPU in the background, with no task waiting for it.
  void start();

  [[nodiscard]] std::size_t budget() const { return gpu_.pool->budget(); }
  [[nodiscard]] std::weak_ptr<MemoryPool> pool() const { return gpu_.pool; }
  [[nodiscard]] GpuState state() const { return state_; }
  // Whether some work has started the GPU, or has tried to.
  [[nodiscard]] bool has_started() const { return state_ >= GpuState::kReady; }
  // Returns true once, on the first call after the GPU has started.
  bool take_start() { return has_started() && !std::exchange(start_taken_, true); }
  // No task may be running, though the GPU may be starting.
  Traffic take_traffic();

 private:
  void run_stream_slots(const std::stop_token& stop);
  // Returns an empty function if there is no work. With `must_wait`, it waits for work or the end.
  Work next_work(const std::stop_token& stop, bool must_wait);

  Gpu gpu_;
  std::atomic<GpuState> state_ = GpuState::kCold;
  bool start_taken_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Work> queue_;
  std::jthread thread_;
};

}  // namespace hmr::detail
