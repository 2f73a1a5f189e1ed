#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <tuple>

#include <hmr/abi/batch.hpp>
#include <hmr/abi/spelling.hpp>
#include <hmr/core/str.hpp>

namespace hmr {

// A day of the Gregorian calendar, in the years 1 to 9999. By default, 1970-01-01.
class Date {
 public:
  constexpr Date() = default;
  HMR_PORTABLE constexpr Date(int year, int month, int day) {
    const detail::CalendarDay named{year, month, day};
    detail::require(named.exists(), "hmr::Date: there is no such day");
    days_ = named.days();
  }

  // Both count from 1970-01-01.
  HMR_PORTABLE static constexpr Date from_days(std::int64_t days) {
    detail::require(days >= Date(1, 1, 1).days_ && days <= Date(9999, 12, 31).days_,
                    "hmr::Date: the year must be from 1 to 9999");
    Date date;
    date.days_ = static_cast<std::int32_t>(days);
    return date;
  }
  [[nodiscard]] HMR_PORTABLE constexpr std::int32_t days() const { return days_; }

  [[nodiscard]] HMR_PORTABLE constexpr int year() const {
    return detail::CalendarDay::of(days_).year;
  }
  [[nodiscard]] HMR_PORTABLE constexpr int month() const {
    return detail::CalendarDay::of(days_).month;
  }
  [[nodiscard]] HMR_PORTABLE constexpr int day() const {
    return detail::CalendarDay::of(days_).day;
  }
  // From 1 for Monday to 7 for Sunday.
  [[nodiscard]] HMR_PORTABLE constexpr int weekday() const { return (days_ % 7 + 10) % 7 + 1; }

  HMR_PORTABLE friend constexpr Date operator+(Date date, std::int64_t days) {
    return from_days(date.days_ + within_calendar(days));
  }
  HMR_PORTABLE friend constexpr Date operator-(Date date, std::int64_t days) {
    return from_days(date.days_ - within_calendar(days));
  }
  HMR_PORTABLE friend constexpr std::int32_t operator-(Date a, Date b) { return a.days_ - b.days_; }
  HMR_PORTABLE friend constexpr bool operator==(Date a, Date b) { return a.days_ == b.days_; }
  HMR_PORTABLE friend constexpr std::strong_ordering operator<=>(Date a, Date b) {
    return a.days_ <=> b.days_;
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      Date date) {
    return out << detail::date_text(date.days_);
  }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(days_); }
  static constexpr detail::ColumnType hmr_column() {
    return {detail::ElementKind::kSigned, sizeof(days_), 1, 0, detail::LogicalType::kDate};
  }
  HMR_PORTABLE static constexpr std::optional<Date> hmr_parse(Str text) {
    const std::optional<std::int32_t> days = detail::iso_date({text.data(), text.size()});
    if (!days) return std::nullopt;
    return from_days(*days);
  }

 private:
  // A longer step leaves the calendar in any case, and might overflow on the way.
  HMR_PORTABLE static constexpr std::int64_t within_calendar(std::int64_t days) {
    return days > INT32_MAX ? INT32_MAX : days < INT32_MIN ? INT32_MIN : days;
  }

  std::int32_t days_ = 0;
};

}  // namespace hmr
