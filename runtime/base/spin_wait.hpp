#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace hmr::detail {

// One iteration of a spin loop. Only some of them yield, since that takes longer than a message
// between two ranks of a host. Beside busy threads, a yield gives away a whole time slice, whereas
// a sleeping thread gets the core back at once. So a thread that has lost the core to a yield
// sleeps instead for a while.
inline void spin_wait() {
  using Clock = std::chrono::steady_clock;
  constexpr auto kLostCore = std::chrono::milliseconds(1);
  constexpr auto kLongestLoss = std::chrono::milliseconds(20);  // a longer pause has another cause
  constexpr int kMemory = 50;  // a multiple of the loss, so that trying again costs 2%
  constexpr unsigned kSpinsPerYield = 16;
  thread_local Clock::time_point crowded_until;
  thread_local unsigned spins = 0;

  const Clock::time_point before = Clock::now();
  if (before < crowded_until) return std::this_thread::sleep_for(std::chrono::microseconds(1));
  if (++spins % kSpinsPerYield != 0) return;
  std::this_thread::yield();
  if (const auto lost = Clock::now() - before; lost > kLostCore) {
    crowded_until = before + kMemory * std::min<Clock::duration>(lost, kLongestLoss);
  }
}

}  // namespace hmr::detail
