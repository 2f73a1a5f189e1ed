// The values of the table that make_inputs.cpp writes in each of Parquet's layouts.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace hmr::test::numbered {

inline constexpr int kRows = 9000;
inline constexpr int kRowsOfGroup = 5000;
inline constexpr std::array kLayouts{"plain", "dictionary", "snappy", "zstd_v2",
                                     "gzip",  "delta",      "bare"};

inline std::int64_t id(int row) { return 3 * std::int64_t{row} - 100; }
inline std::int32_t small(int row) { return row * 7919 % 201 - 100; }
inline bool flag(int row) { return row % 3 == 0 || row / 500 % 2 == 0; }
inline std::int64_t cents(int row) { return std::int64_t{small(row)} * 1'000'003; }
inline std::string text(int row) {
  return std::string(row % 41, 'x') + std::to_string(row * 31 % 997);
}

// The nulls come singly and in long runs.
inline std::optional<double> real(int row) {
  return row % 5 == 0 || row / 700 == 2 ? std::nullopt : std::optional(row % 89 * 0.25);
}

}  // namespace hmr::test::numbered
