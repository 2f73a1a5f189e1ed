// The way to one GPU: a thread, outside oneTBB, that keeps the context and the lanes for as long as
// the engine lives. It starts with the first task, so a job that never uses the GPU pays nothing.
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
  GpuExecutor(const GpuExecutor&) = delete;
  GpuExecutor& operator=(const GpuExecutor&) = delete;
  ~GpuExecutor();

  // Returns at once. `work` must not throw, and gets a lane when one is free.
  void launch(Work work);
  // Returns at once, and starts a cold GPU with no task waiting for it.
  void start();

  [[nodiscard]] std::size_t budget() const { return gpu_.pool->budget(); }
  [[nodiscard]] GpuState state() const { return state_; }
  // Whether some work has started the GPU, or has tried to.
  [[nodiscard]] bool has_started() const { return state_ >= GpuState::kReady; }
  // True once, for the first call after that.
  bool take_start() { return has_started() && !std::exchange(start_taken_, true); }
  // While no work runs, but for a start.
  Traffic take_traffic();

 private:
  void feed();
  // Empty if there is none; then `must_wait` makes it wait for some, or for the end.
  Work next_work(bool must_wait);

  Gpu gpu_;
  std::atomic<GpuState> state_ = GpuState::kCold;
  bool start_taken_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Work> queue_;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace hmr::detail
