// A mutex that its holder can pass to a waiting thread. A thread that runs a long kernel lets go
// between steps, and with std::mutex alone would win it back each time.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

namespace hmr::emulator {

class FairMutex {
 public:
  void lock() {
    ++asked_;
    mutex_.lock();
    ++served_;
  }

  void unlock() { mutex_.unlock(); }

  // If any thread waits for the mutex, one gets it before the caller has it again.
  void give_way() {
    const std::uint64_t served = served_;
    if (asked_ == served) return;
    unlock();
    while (served_ == served) std::this_thread::yield();
    lock();
  }

 private:
  std::mutex mutex_;
  std::atomic<std::uint64_t> asked_ = 0;
  std::atomic<std::uint64_t> served_ = 0;
};

}  // namespace hmr::emulator
