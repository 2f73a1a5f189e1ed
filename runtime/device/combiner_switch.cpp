#include "device/combiner_switch.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

// A probe costs about a third of what a hit saves. The gap between the two is hysteresis.
constexpr double kOffBelowHits = 0.25;
constexpr double kOnAboveHits = 0.5;
constexpr std::uint64_t kFewestTrialPairs = 1024;
constexpr unsigned kMostComebacks = 8;

}  // namespace

bool CombinerSwitch::review_size() {
  constexpr std::uint64_t kEarlyKeys = 16 << 10;
  constexpr double kMostNewKeys = 0.4;
  constexpr double kSteady = 0.95;
  if (new_keys_ < std::max(kEarlyKeys, 4 * early_keys_)) return false;
  if (is_small_) {
    is_small_ = ratio(std::exchange(new_keys_, 0), std::exchange(pairs_, 0)) <= kOnAboveHits;
    return !is_small_;
  }
  if (early_keys_ == 0) {
    early_pairs_ = pairs_;
    early_keys_ = new_keys_;
    return false;
  }
  const double lately = ratio(new_keys_ - early_keys_, pairs_ - early_pairs_);
  is_small_ = lately <= kMostNewKeys && lately >= kSteady * ratio(early_keys_, early_pairs_);
  may_shrink_ = false;
  if (is_small_) pairs_ = new_keys_ = 0;
  return is_small_;
}

bool CombinerSwitch::review(const Combined& task) {
  if (task.pairs == 0) return false;
  pairs_ += task.pairs;
  new_keys_ += task.new_keys * (is_on_ ? 1 : kSampling);
  if (is_small_) return review_size();
  if (is_on_ && may_shrink_ && review_size()) return true;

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
  if (switches || !is_on_ || new_keys_ >= room) pairs_ = new_keys_ = early_pairs_ = early_keys_ = 0;
  if (switches) is_on_ = !is_on_;
  if (switches && is_on_) comebacks_ = std::min(comebacks_ + 1, kMostComebacks);
  return switches;
}

}  // namespace hmr::detail
