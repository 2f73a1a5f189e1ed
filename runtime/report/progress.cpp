#include "report/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fault.hpp"
#include "base/seconds_since.hpp"
#include "base/status_line.hpp"
#include "plan/units.hpp"
#include "report/text.hpp"

namespace hmr::detail::report {
namespace {

using namespace std::chrono_literals;

std::string as_duration(double seconds) {
  const long whole = std::lround(std::ceil(seconds));
  if (whole < 100) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min", (whole + 30) / 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace

std::string describe(const ProgressState& state) {
  const auto& [name, stage, stages, run, extent, seconds] = state;
  const auto [splits, done, bytes] = extent;
  std::string text = run > 1 ? fmt::format("round {}  ", run) : "";
  if (stage != 0) text += fmt::format("stage {}/{}  ", stage, stages);
  if (splits == 0) {
    text += fmt::format("for {}  ", as_duration(seconds));
  } else {
    const double share = static_cast<double>(std::min(done, splits)) / static_cast<double>(splits);
    text += fmt::format("{}%  ", static_cast<int>(100 * share));
    if (done != 0 && seconds > 0) {
      const plan::Bytes rate{
          static_cast<std::uint64_t>(share * static_cast<double>(bytes) / seconds)};
      text += bytes != 0 ? fmt::format("{}/s  ", rate)
                         : fmt::format("{:.1f} tasks/s  ", static_cast<double>(done) / seconds);
      text += as_duration(seconds * (1 - share) / share) + " left  ";
    }
  }
  return text + printable(without_folders(name));
}

Progress::Progress(std::optional<std::chrono::seconds> period)
    : period_(period), thread_([this] { show_periodically(); }) {}

Progress::~Progress() {
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }
  ending_.notify_one();
  thread_.join();
}

void Progress::show_periodically() {
  const Clock::duration period = period_ ? Clock::duration(*period_) : 200ms;
  std::unique_lock lock(mutex_);
  for (Clock::duration pause = 1s; !ending_.wait_for(lock, pause, [&] { return has_ended_; });
       pause = period) {
    is_due_ = true;
    if (is_in_action_) show();
  }
}

// The mutex must be held. A failure to print progress does not fail the job.
void Progress::show() try {
  is_due_ = false;
  state_.extent.done = done_;
  state_.seconds = seconds_since(phase_began_);
  period_ ? print_progress(describe(state_)) : draw_status_line(describe(state_));
} catch (const std::bad_alloc&) {
  is_due_ = true;
}

void Progress::begin_action(const std::string& name, std::uint64_t run) {
  const std::scoped_lock lock(mutex_);
  is_in_action_ = true;
  state_ = {.name = name, .run = run};
  hush_status_line(false);
  action_began_ = phase_began_ = Clock::now();
}

void Progress::begin_stage(std::size_t stage, std::size_t stages) {
  const std::scoped_lock lock(mutex_);
  state_.stage = stage;
  state_.stages = stages;
}

void Progress::begin_phase(const std::string& name, Extent extent) {
  const std::scoped_lock lock(mutex_);
  state_.name = name;
  state_.extent = extent;
  done_ = extent.done;
  if (extent.done == 0) phase_began_ = Clock::now();
  if (is_due_ && is_in_action_) show();
}

// In a loop the line is redrawn at once, unless the rounds are too brief for that.
void Progress::end_action() {
  const std::scoped_lock lock(mutex_);
  is_in_action_ = false;
  if (!period_ && clear_status_line() && Clock::now() - action_began_ > 5ms) is_due_ = true;
}

}  // namespace hmr::detail::report
