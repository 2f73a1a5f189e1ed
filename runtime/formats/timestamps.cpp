#include "formats/timestamps.hpp"

#include <fmt/compile.h>

#include <hmr/abi/spelling.hpp>

namespace hmr::detail {
namespace {

constexpr std::int64_t kSecondsOfDay = 86'400;
constexpr std::int64_t kNanosOfSecond = 1'000'000'000;

// Reads what follows the date: a time such as 13:05:00.25, 130500 or 1:05 PM, and then a zone.
class TimeParser {
 public:
  explicit TimeParser(std::string_view text) : rest_(text) {}

  // Adds the time to the midnight in `stamp`.
  bool add_to(Timestamp& stamp) {
    int hour = digits(1, 2);
    const bool has_colons = take(':');
    const int minute = digits(2, 2);
    const bool has_seconds = has_colons ? take(':') : !rest_.empty() && is_digit(rest_.front());
    const int second = has_seconds ? digits(2, 2) : 0;
    if (has_seconds && (take('.') || take(','))) stamp.nanoseconds = fraction();
    skip_blank();
    if (const bool is_pm = take_word("pm"); is_pm || take_word("am")) {
      is_valid_ &= hour >= 1 && hour <= 12;
      hour = hour % 12 + (is_pm ? 12 : 0);
      skip_blank();
    }
    const int of_day = (hour * 60 + minute) * 60 + second;
    // 24:00:00 is the end of the day. The system's clock has no leap seconds.
    is_valid_ &= minute < 60 && second < 60 &&
                 (hour < 24 || (of_day == kSecondsOfDay && stamp.nanoseconds == 0));
    stamp.has_time = true;
    stamp.has_zone = !rest_.empty();
    stamp.seconds += of_day - offset();
    return is_valid_ && rest_.empty();
  }

 private:
  bool take(char c) {
    const bool is_next = rest_.starts_with(c);
    rest_.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }

  // In either case.
  bool take_word(std::string_view word) {
    if (rest_.size() < word.size()) return false;
    for (std::size_t i = 0; i < word.size(); ++i) {
      if ((rest_[i] | 0x20) != word[i]) return false;
    }
    rest_.remove_prefix(word.size());
    return true;
  }

  void skip_blank() {
    constexpr std::string_view kNarrowSpace = "\u202f";  // which newer locales put before AM and PM
    if (!take(' ') && rest_.starts_with(kNarrowSpace)) rest_.remove_prefix(kNarrowSpace.size());
  }

  int digits(std::size_t least, std::size_t most) {
    int value = 0;
    std::size_t count = 0;
    for (; count < most && count < rest_.size() && is_digit(rest_[count]); ++count)
      value = 10 * value + (rest_[count] - '0');
    is_valid_ &= count >= least;
    rest_.remove_prefix(count);
    return value;
  }

  // In nanoseconds. Any further digits must be zeros.
  std::int64_t fraction() {
    const std::size_t before = rest_.size();
    std::int64_t value = digits(1, 9);
    for (std::size_t count = before - rest_.size(); count < 9; ++count) value *= 10;
    while (take('0')) {
    }
    return value;
  }

  // In seconds. An old local mean time has those too.
  int offset() {
    if (take_word("z")) return 0;
    std::ignore = take_word("utc") || take_word("gmt");
    const bool is_ahead = take('+');
    if (!is_ahead && !take('-')) return 0;
    const int hours = digits(2, 2);
    const int minutes = take(':') || !rest_.empty() ? digits(2, 2) : 0;
    const int seconds = take(':') ? digits(2, 2) : 0;
    is_valid_ &= hours < 24 && minutes < 60 && seconds < 60;
    return ((hours * 60 + minutes) * 60 + seconds) * (is_ahead ? 1 : -1);
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

// Where the time of day starts, or else the size of the text.
std::size_t start_of_time(std::string_view text) {
  for (const std::size_t date_bytes : {10, 8}) {  // 2024-02-29 and 20240229
    if (text.size() > date_bytes && (text[date_bytes] | 0x20) == 't' &&
        is_digit(text[date_bytes - 1]))
      return date_bytes + 1;
  }
  const std::size_t colon = text.find(':');
  return colon == std::string_view::npos ? text.size() : text.find_last_of(" Tt", colon) + 1;
}

}  // namespace

std::optional<std::int64_t> Timestamp::ticks_of(const ScalarType& type) const {
  const std::int64_t nanos_of_unit = kNanosOfSecond / type.period.den;
  if (nanoseconds % nanos_of_unit != 0 || (has_zone && type.clock == Clock::kLocal))
    return std::nullopt;
  Int128 ticks = Int128{seconds} * type.period.den + nanoseconds / nanos_of_unit;
  if (type.period.num != 1) {
    if (ticks % type.period.num != 0) return std::nullopt;
    ticks /= type.period.num;
  }
  const Int128 limit = Int128{1} << (8 * type.column.element_bytes - 1);
  return ticks >= -limit && ticks < limit ? std::optional(static_cast<std::int64_t>(ticks))
                                          : std::nullopt;
}

void refuse_compact_date(std::string_view digits) {
  const bool may_be_date = (digits.size() == 8 || digits.size() == 14) &&
                           (digits.starts_with("19") || digits.starts_with("20"));
  if (!may_be_date || !iso_date(fmt::format("{}-{}-{}", digits.substr(0, 4), digits.substr(4, 2),
                                            digits.substr(6, 2))))
    return;
  Timestamp stamp;
  if (digits.size() == 8 || TimeParser(digits.substr(8)).add_to(stamp)) {
    throw AmbiguousValue{
        "could be a date or a number of ticks: read it into an hmr::Date or an integer"};
  }
}

std::string_view date_of_timestamp(std::string_view text) {
  const std::size_t time = start_of_time(text);
  if (time == text.size() || time == 0) return text.substr(0, time);
  const std::string_view date = trim_blanks(text.substr(0, time - 1));
  return date.substr(0, date.size() - (date.ends_with(',') ? 1 : 0));
}

std::optional<Timestamp> parse_timestamp(std::string_view text, const ParseOptions& parsing,
                                         const DateOrderSearch& order_of_file) {
  constexpr std::size_t kIsoBytes = 10;
  std::size_t time = kIsoBytes + 1;
  const bool may_be_iso = text.size() > time && (text[kIsoBytes] == 'T' || text[kIsoBytes] == ' ');
  std::optional<std::int32_t> days =
      may_be_iso ? iso_date(text.substr(0, kIsoBytes)) : std::nullopt;
  if (!days) {
    time = start_of_time(text);
    days = parse_date(date_of_timestamp(text), parsing, order_of_file);
  }
  if (!days) return std::nullopt;
  Timestamp stamp{*days * kSecondsOfDay};
  return time == text.size() || TimeParser(text.substr(time)).add_to(stamp) ? std::optional(stamp)
                                                                            : std::nullopt;
}

void append_timestamp(fmt::memory_buffer& out, Int128 ticks, const ScalarType& type) {
  constexpr std::int64_t kFirstSecond = CalendarDay{1, 1, 1}.days() * kSecondsOfDay;
  constexpr std::int64_t kSeconds =
      (CalendarDay{9999, 12, 31}.days() + 1) * kSecondsOfDay - kFirstSecond;
  const auto [num, den] = type.period;
  const Int128 units = ticks * num - Int128{kFirstSecond} * den;  // since the year 1
  if (units < 0 || units >= Int128{kSeconds} * den) {
    fmt::format_to(fmt::appender(out), "{}", ticks);
    return;
  }
  const auto seconds = static_cast<std::int64_t>(units / den);
  const CalendarDay day = CalendarDay::of(
      static_cast<std::int32_t>(seconds / kSecondsOfDay + kFirstSecond / kSecondsOfDay));
  fmt::format_to(fmt::appender(out), FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}"), day.year,
                 day.month, day.day, seconds % kSecondsOfDay / 3600, seconds % 3600 / 60,
                 seconds % 60);
  if (den != 1) {
    int digits = 3;
    std::int64_t finest = 1000;
    for (; finest % den != 0; finest *= 1000) digits += 3;
    fmt::format_to(fmt::appender(out), ".{:0{}}",
                   static_cast<std::int64_t>(units - Int128{seconds} * den) * (finest / den),
                   digits);
  }
  if (type.clock == Clock::kUtc) out.push_back('Z');
}

}  // namespace hmr::detail
