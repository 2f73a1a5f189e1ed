#include "am/epoch_threads.hpp"

#include <chrono>

#include "base/seconds_since.hpp"
#include "base/spin_wait.hpp"
#include "device/funnel.hpp"
#include "sched/delays.hpp"

namespace hmr::detail {

namespace {

// A search runs thousands of short epochs, and waking a thread takes longer than one of them. So a
// thread spins for a moment before it sleeps. Returns false if `done` has not come to hold.
template <class Done>
bool spin_until(const Done& done) {
  for (const auto start = std::chrono::steady_clock::now(); !done(); spin_wait()) {
    if (wait_after(seconds_since(start)) != 0) return false;
  }
  return true;
}

}  // namespace

EpochThreads::EpochThreads(const std::vector<CpuGroup>& groups) {
  std::size_t index = 0;
  for (const CpuGroup& group : groups) {
    for (int thread = 0; thread < group.threads; ++thread, ++index) {
      if (index == 0) continue;
      threads_.emplace_back([this, index, cpus = group.cpus](const std::stop_token& stop) {
        if (!cpus.empty()) bind_this_thread(cpus);
        run_worker(stop, index);
      });
    }
  }
}

void EpochThreads::run(const Work& work) {
  std::unique_lock lock(mutex_);
  work_ = &work;
  busy_ = threads_.size();
  ++round_;
  lock.unlock();
  started_.notify_all();
  Funnel::run_here([&] { work(0); });
  const auto has_finished = [&] { return busy_ == 0; };
  if (spin_until(has_finished)) return;
  lock.lock();
  finished_.wait(lock, has_finished);
}

void EpochThreads::run_worker(const std::stop_token& stop, std::size_t index) {
  for (std::uint64_t done = 0;; ++done) {
    const auto has_started = [&] { return round_ != done; };
    if (!spin_until(has_started)) {
      std::unique_lock lock(mutex_);
      if (!started_.wait(lock, stop, has_started)) return;
    }
    Funnel::run_here([&] { (*work_)(index); });
    if (--busy_ != 0) continue;
    const std::scoped_lock lock(mutex_);
    finished_.notify_one();
  }
}

}  // namespace hmr::detail
