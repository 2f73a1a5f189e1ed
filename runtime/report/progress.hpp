// Shows the progress of a job that has lasted over a second, from its own thread. It draws a
// terminal's status line, or prints plain lines.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace hmr::detail::report {

// The size of a piece of work, which may take several phases.
struct Extent {
  std::uint64_t splits = 0;
  std::uint64_t done = 0;
  std::uint64_t bytes = 0;  // of all the splits; 0 if the splits are not an input
};

struct ProgressState {
  std::string name;
  std::size_t stage = 0;  // from 1; 0 in a call that has no plan
  std::size_t stages = 0;
  std::uint64_t run = 0;  // of this action, from 1
  Extent extent{};
  double seconds = 0;  // since that work began
};

// Returns a line such as "stage 1/3  42%  310 MiB/s  7 s left  combine at count.cpp:8".
std::string describe(const ProgressState& state);

class Progress {
 public:
  // With no `period`, it draws the status line.
  explicit Progress(std::optional<std::chrono::seconds> period);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void begin_action(const std::string& name, std::uint64_t run);
  void begin_stage(std::size_t stage, std::size_t stages);
  void begin_phase(const std::string& name, Extent extent);
  // Any thread may call it.
  void advance(std::uint64_t splits) { done_.fetch_add(splits, std::memory_order_relaxed); }
  // The program may print again once this returns.
  void end_action();

 private:
  using Clock = std::chrono::steady_clock;

  void show_periodically();
  void show();

  std::optional<std::chrono::seconds> period_;
  std::atomic<std::uint64_t> done_ = 0;
  std::mutex mutex_;
  std::condition_variable ending_;
  bool has_ended_ = false;
  bool is_in_action_ = false;
  bool is_due_ = false;  // a tick fell between two actions, or the line was cleared
  ProgressState state_;
  Clock::time_point action_began_;
  Clock::time_point phase_began_;
  std::thread thread_;
};

}  // namespace hmr::detail::report
