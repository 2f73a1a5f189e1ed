#include "am/epoch_threads.hpp"

#include "device/funnel.hpp"

namespace hmr::detail {

EpochThreads::EpochThreads(const std::vector<CpuGroup>& groups) {
  std::size_t index = 0;
  for (const CpuGroup& group : groups) {
    for (int thread = 0; thread < group.threads; ++thread, ++index) {
      if (index == 0) continue;
      threads_.emplace_back([this, index, cpus = group.cpus](const std::stop_token& stop) {
        if (!cpus.empty()) bind_this_thread(cpus);
        stand_by(stop, index);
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
  lock.lock();
  finished_.wait(lock, [&] { return busy_ == 0; });
}

void EpochThreads::stand_by(const std::stop_token& stop, std::size_t index) {
  std::unique_lock lock(mutex_);
  for (std::uint64_t done = 0; started_.wait(lock, stop, [&] { return round_ != done; }); ++done) {
    lock.unlock();
    Funnel::run_here([&] { (*work_)(index); });
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

}  // namespace hmr::detail
