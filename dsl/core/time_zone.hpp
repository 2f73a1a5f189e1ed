#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <hmr/core/portable.hpp>
#include <hmr/core/span.hpp>
#include <hmr/runtime/zone_rules.hpp>

namespace hmr {
inline namespace HMR_SIDE {

// A zone of the IANA database, such as "Europe/Berlin". It holds the zone's whole table of offsets,
// so a lambda that captures it runs on every device.
class TimeZone {
 public:
#ifndef __CUDACC__
  explicit TimeZone(const std::string& name) {
    detail::ZoneRules rules = detail::load_zone_rules(name);
    changes_ = std::move(rules.changes);
    offsets_ = std::move(rules.offsets);
    repeats_ = rules.repeats;
  }
#endif

  // What the zone's clocks show at that time.
  template <class Duration>
  [[nodiscard]] HMR_PORTABLE auto to_local(std::chrono::sys_time<Duration> time) const {
    const auto since_1970 = time.time_since_epoch();
    const std::int64_t second = std::chrono::floor<std::chrono::seconds>(since_1970).count();
    const auto local = since_1970 + std::chrono::seconds(offset_at(second));
    return std::chrono::local_time<std::remove_const_t<decltype(local)>>(local);
  }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const {
    return std::tie(changes_, offsets_, repeats_);
  }

 private:
  [[nodiscard]] HMR_PORTABLE std::int32_t offset_at(std::int64_t second) const {
    constexpr std::int64_t kCycle = std::int64_t{146'097} * 86'400;  // 400 years are whole weeks
    if (repeats_ && second >= changes_.back()) {
      second = changes_.back() - kCycle + (second - changes_.back()) % kCycle;
    }
    std::size_t past = 0;  // the number of changes up to that second
    for (std::size_t most = changes_.size(); past < most;) {
      const std::size_t middle = (past + most) / 2;
      changes_[middle] <= second ? past = middle + 1 : most = middle;
    }
    return offsets_[past];
  }

#ifdef __CUDACC__
  Span<std::int64_t> changes_;
  Span<std::int32_t> offsets_;
#else
  std::vector<std::int64_t> changes_;
  std::vector<std::int32_t> offsets_;
#endif
  bool repeats_ = false;
};

}  // namespace HMR_SIDE
}  // namespace hmr
