// Quantities as a plan prints them. They cost nothing unless they are formatted.
#pragma once

#include <fmt/format.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>

namespace hmr::detail::plan {

struct Bytes {
  std::uint64_t count;

  [[nodiscard]] std::string text() const {
    constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (count < 1024) return fmt::format("{} B", count);
    double size = static_cast<double>(count) / 1024;
    std::size_t unit = 0;
    for (; size >= 1024; size /= 1024) ++unit;
    return fmt::format("{:.{}f} {}", size, size < 10 ? 1 : 0, kUnits.at(unit));
  }
};

struct Seconds {
  double count;

  [[nodiscard]] std::string text() const {
    if (count >= 1) return fmt::format("{:.1f} s", count);
    if (count >= 1e-3) return fmt::format("{:.1f} ms", count * 1e3);
    return fmt::format("{:.1f} us", count * 1e6);
  }
};

struct Several {
  std::uint64_t count;
  const char* noun;

  [[nodiscard]] std::string text() const {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  }
};

template <class T>
concept Quantity = std::same_as<T, Bytes> || std::same_as<T, Seconds> || std::same_as<T, Several>;

}  // namespace hmr::detail::plan

template <hmr::detail::plan::Quantity T>
struct fmt::formatter<T> : fmt::formatter<fmt::string_view> {
  auto format(const T& quantity, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", quantity.text());
  }
};
