// The actions that call `reduce` with a built-in reducer.
#pragma once

#include <optional>
#include <type_traits>

#include <hmr/api/signatures.hpp>
#include <hmr/core/decimal.hpp>
#include <hmr/core/reducers.hpp>
#include <hmr/core/wide_decimal.hpp>

namespace hmr::detail {

template <class T>
inline constexpr bool kIsDecimal = kScaleOf<T> >= 0 && !std::is_integral_v<T>;

template <class T>
inline constexpr bool kIsNumber = std::is_arithmetic_v<T> || kIsDecimal<T>;

template <class T, class Self>
class Summaries {
 public:
  // The result is empty if there are no records.
  [[nodiscard]] std::optional<T> min(SourceLine line = SourceLine::here()) const {
    return self().map(ConvertTo<std::optional<T>>(), line).reduce(std::nullopt, minimum, line);
  }
  [[nodiscard]] std::optional<T> max(SourceLine line = SourceLine::here()) const {
    return self().map(ConvertTo<std::optional<T>>(), line).reduce(std::nullopt, maximum, line);
  }

  [[nodiscard]] Moments moments(SourceLine line = SourceLine::here()) const {
    static_assert(kIsNumber<T>, "the records must be numbers");
    if constexpr (kIsNumber<T>) {
      return self().map(ConvertTo<Moments>(), line).reduce({}, plus, line);
    } else {
      return {};
    }
  }
  [[nodiscard]] double mean(SourceLine line = SourceLine::here()) const {
    return moments(line).mean();
  }
  [[nodiscard]] double variance(SourceLine line = SourceLine::here()) const {
    return moments(line).variance();
  }

 private:
  friend Self;
  Summaries() = default;

  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace hmr::detail
