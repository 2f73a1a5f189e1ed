// Gathers records into groups for a lambda that has lane code. They leave in the order in which
// they came.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/cpu/bound.hpp>
#include <hmr/cpu/lane_row.hpp>
#include <hmr/cpu/nearest_search.hpp>

namespace hmr::detail {

// Lanes are slower if records take very different paths through the loops, which only the data can
// show. Both forms give the same bits, so now and then each is timed on a group.
class LaneRace {
 public:
  // `run(in_lanes)` does a group.
  template <class Run>
  void run(const Run& run_group) {
    const bool is_timed = --groups_left_ < 2;
    const bool in_lanes = is_timed ? groups_left_ == 1 : ticks_[1] <= ticks_[0];
    const std::uint64_t start = is_timed ? now() : 0;
    if (groups_left_ == 0) groups_left_ = kLeastGroups;  // also if it throws
    run_group(in_lanes);
    if (is_timed) record(in_lanes, now() - start);
  }

 private:
  static constexpr std::uint64_t kLeastGroups = 128;

  // A group that was interrupted counts as no more than twice the usual.
  HMR_COLD void record(bool in_lanes, std::uint64_t taken) {
    std::uint64_t& usual = ticks_[in_lanes ? 1 : 0];
    usual = usual == 0 ? taken + 1 : (usual + std::min(taken, 2 * usual)) / 2 + 1;
    if (in_lanes) return;
    // The slower form thus takes under a hundredth of the time.
    const auto [least, most] = std::ranges::minmax(ticks_);
    groups_left_ =
        kLeastGroups * std::min<std::uint64_t>(most / std::max<std::uint64_t>(least, 1), 64);
  }

  static std::uint64_t now() {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
  }

  std::uint64_t groups_left_ = 4;         // the first ones find cold caches
  std::array<std::uint64_t, 2> ticks_{};  // plain, and in lanes
};

// `use(f, record, origin)` does the step's work with `f` for its lambda. `Argument` gives the part
// of a record that the lambda takes.
template <class Record, bool ViewsLast, class Argument, class F, class Use>
class LaneQueue {
 public:
  LaneQueue(const F& f, Use use, std::optional<std::uint64_t>& failed_at)
      : f_(f), use_(std::move(use)), failed_at_(failed_at) {}

  void take(const Record& record, std::uint64_t origin) {
    hold(count_, record, origin);
    if (++count_ == kGroupLanes) run_group();
  }

  // For steps that give one record for each: `push(index, next)` gives `next` that one.
  template <class Push>
  void take_all(std::size_t count, const Push& push) {
    for (std::size_t first = 0; first < count; first += kGroupLanes) {
      const int lanes = static_cast<int>(std::min<std::size_t>(kGroupLanes, count - first));
      for (int lane = 0; lane < lanes; ++lane) {
        push(first + lane, [&](const Record& record) { hold(lane, record, first + lane); });
      }
      count_ = lanes;
      if (lanes == kGroupLanes) run_group();
    }
  }

  void finish() { run_plainly(); }

  // For the lane code.

  template <class T>
  LaneRow<T> row(std::size_t index) {
    if (rooms_.size() <= index) rooms_.resize(index + 1);
    return LaneRow<T>(rooms_[index]);
  }

  template <class T>
  NearestSearch<T>& search(std::size_t index) {
    if (searches_.size() <= index) searches_.resize(index + 1);
    if (!searches_[index]) searches_[index] = std::make_shared<NearestSearch<T>>();
    return *static_cast<NearestSearch<T>*>(searches_[index].get());
  }

  template <class Fetch>
  void fetch(const Fetch& fetch_lane) const {
    for (int lane = 0; lane < kGroupLanes; ++lane)
      fetch_lane(lane, Argument()(waiting_[lane].record));
  }

  template <class RestOf>
  void finish(const RestOf& rest_of) {
    run_each([&](int lane) { return f_.in_place_of_it(rest_of(lane)); });
  }

 private:
  union Waiting {
    Waiting() {}  // NOLINT(modernize-use-equals-default): a Record need have no such constructor
    Record record;
  };

  void hold(int lane, const Record& record, std::uint64_t origin) {
    Record& own = *std::construct_at(&waiting_[lane].record, record);
    if constexpr (!ViewsLast) keep_views(own, arena_);
    origins_[lane] = origin;
  }

  static LaneRace& race_of_thread() {
    thread_local LaneRace race;
    return race;
  }

  void run_group() {
    const auto run = [&](bool in_lanes) {
      if (!in_lanes || !f_.run_lanes(*this)) run_plainly();
    };
    if constexpr (F::kForcesLanes) {
      run(true);
    } else {
      race_.run(run);
    }
    if constexpr (!ViewsLast) arena_.reuse();
  }

  void run_plainly() {
    run_each([&](int /*lane*/) -> const F& { return f_; });
  }

  template <class LambdaOf>
  void run_each(const LambdaOf& lambda_of) {
    const int count = std::exchange(count_, 0);
    int lane = 0;
    try {
      for (; lane < count; ++lane) use_(lambda_of(lane), waiting_[lane].record, origins_[lane]);
    } catch (...) {
      if (!failed_at_) failed_at_ = origins_[lane];
      throw;
    }
  }

  const F& f_;
  Use use_;
  std::optional<std::uint64_t>& failed_at_;
  int count_ = 0;
  std::array<Waiting, kGroupLanes> waiting_;
  std::array<std::uint64_t, kGroupLanes> origins_;
  std::deque<LaneRoom> rooms_;
  std::vector<std::shared_ptr<void>> searches_;
  Arena arena_;
  LaneRace& race_ = race_of_thread();
};

}  // namespace hmr::detail
