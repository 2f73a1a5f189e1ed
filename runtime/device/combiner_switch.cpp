#include "device/combiner_switch.hpp"

#include <algorithm>

namespace hmr::detail {
namespace {

// A probe costs about a third of what a hit saves. The gap between the two is hysteresis.
constexpr double kOffBelowHits = 0.25;
constexpr double kOnAboveHits = 0.5;
constexpr std::uint64_t kFewestTrialPairs = 1024;
constexpr unsigned kMostComebacks = 8;

}  // namespace

bool CombinerSwitch::review(const Combined& task) {
  if (task.pairs == 0) return false;
  pairs_ += task.pairs;
  new_keys_ += task.new_keys * (is_on_ ? 1 : kSampling);

  // Keys that repeat in a long cycle look unique until it closes, so each mistake lengthens the
  // trial.
  const std::uint64_t room = memory_limit_ / task.entry_bytes / 2;
  const std::uint64_t trial = std::max(room / 16, kFewestTrialPairs)
                              << (is_on_ ? 2 * comebacks_ : 0);
  if (pairs_ < trial) return false;

  const auto pairs = static_cast<double>(pairs_);
  const double hits = 1 - static_cast<double>(new_keys_) / pairs;
  // The hit rate grows with the table, and a trial has seen only the start of that growth.
  const double hits_when_full = hits * std::max(1.0, static_cast<double>(room) / pairs);
  const bool switches = is_on_ ? hits_when_full < kOffBelowHits : hits > kOnAboveHits;
  if (switches || !is_on_ || new_keys_ >= room) pairs_ = new_keys_ = 0;
  if (switches) is_on_ = !is_on_;
  if (switches && is_on_) comebacks_ = std::min(comebacks_ + 1, kMostComebacks);
  return switches;
}

}  // namespace hmr::detail
