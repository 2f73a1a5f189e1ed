#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace hmr::detail {

// One turn of a spin. Beside busy threads a yield gives away whole time slices, whereas a sleeper
// gets the core back at once. So a thread that has lost it sleeps instead, for a time.
inline void spin_wait() {
  using Clock = std::chrono::steady_clock;
  constexpr auto kLostCore = std::chrono::milliseconds(1);
  constexpr auto kLongestLoss = std::chrono::milliseconds(20);  // any longer is no time slice
  constexpr int kMemory = 50;  // times the loss, so that trying again costs 2%
  thread_local Clock::time_point crowded_until;

  const Clock::time_point before = Clock::now();
  if (before < crowded_until) return std::this_thread::sleep_for(std::chrono::microseconds(1));
  std::this_thread::yield();
  if (const auto lost = Clock::now() - before; lost > kLostCore) {
    crowded_until = before + kMemory * std::min<Clock::duration>(lost, kLongestLoss);
  }
}

}  // namespace hmr::detail
