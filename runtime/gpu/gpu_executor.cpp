#include "gpu/gpu_executor.hpp"

#include <optional>
#include <utility>

#include "base/topology.hpp"
#include "gpu/start.hpp"

namespace hmr::detail {
namespace {

struct Running {
  explicit Running(Gpu& gpu) : stream_slot(gpu) {}

  StreamSlot stream_slot;
  GpuExecutor::Work work;
  std::optional<Async<>> task;
};

Async<> only_start(StreamSlot& stream_slot) {
  start_gpu(stream_slot);
  co_return;
}

}  // namespace

void GpuExecutor::launch(Work work) {
  const std::scoped_lock lock(mutex_);
  queue_.push_back(std::move(work));
  if (!thread_.joinable()) {
    thread_ = std::jthread([this](const std::stop_token& stop) {
      unbind_this_thread();
      run_stream_slots(stop);
      // They are freed here, since on another thread CUDA would first create a context on GPU 0.
      gpu_.captures = {};
      gpu_.pool.reset();
    });
  }
  changed_.notify_one();
}

void GpuExecutor::start() {
  GpuState cold = GpuState::kCold;
  if (state_.compare_exchange_strong(cold, GpuState::kStarting)) launch(only_start);
}

Traffic GpuExecutor::take_traffic() {
  if (state_ == GpuState::kStarting) return {};
  gpu_.traffic += gpu_.pool->take_traffic();
  return std::exchange(gpu_.traffic, {});
}

GpuExecutor::Work GpuExecutor::next_work(const std::stop_token& stop, bool must_wait) {
  std::unique_lock lock(mutex_);
  if (must_wait) changed_.wait(lock, stop, [&] { return !queue_.empty(); });
  if (queue_.empty()) return {};
  Work work = std::move(queue_.front());
  queue_.pop_front();
  return work;
}

// The thread spins while a stream is busy, as CUDA's own waits do, since a sleep outlasts most
// kernels.
void GpuExecutor::run_stream_slots(const std::stop_token& stop) {
  std::deque<Running> stream_slots;
  for (int i = 0; i < kStreamSlots; ++i) stream_slots.emplace_back(gpu_);
  for (std::size_t busy = 0;;) {
    bool moved = false;
    for (auto& [stream_slot, work, task] : stream_slots) {
      if (task) {
        moved |= stream_slot.poll();
      } else {
        work = next_work(stop, busy == 0);
        if (!work && busy == 0) return;
        if (!work) continue;
        ++busy;
        task.emplace(work(stream_slot)).start();
        moved = true;
      }
      if (gpu_.is_attached) state_ = gpu_.has_failed ? GpuState::kFailed : GpuState::kReady;
      if (task && task->is_done()) {
        task.reset();
        --busy;
      }
    }
    if (!moved) std::this_thread::yield();
  }
}

}  // namespace hmr::detail
