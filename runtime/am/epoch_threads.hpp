// The threads that run a rank's epochs. They wait for each other, so each worker needs its own
// thread for the whole epoch, which a task pool does not guarantee. Worker 0 is the caller.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/topology.hpp"

namespace hmr::detail {

class EpochThreads {
 public:
  using Work = std::function<void(std::size_t index)>;

  explicit EpochThreads(const std::vector<CpuGroup>& groups);

  // Runs `work` on all threads and waits for them. `work` must not throw.
  void run(const Work& work);

 private:
  void run_worker(const std::stop_token& stop, std::size_t index);

  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  const Work* work_ = nullptr;
  std::atomic<std::uint64_t> round_ = 0;
  std::atomic<std::size_t> busy_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace hmr::detail
