// An exact quantile in bounded memory. The values are not sorted. If they are too many to copy, a
// few passes with a histogram first narrow down the range that holds the wanted one.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include <hmr/core/compare.hpp>

namespace hmr::detail {

// The inverse of order_prefix.
inline double double_of_prefix(std::uint64_t word) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  return std::bit_cast<double>((word & kSign) != 0 ? word ^ kSign : ~word);
}

// Returns the words that are at `rank` and after it in ascending order. `for_each(visit)` calls
// `visit` with each of `count` words.
template <class ForEach>
std::pair<std::uint64_t, std::uint64_t> words_at_rank(const ForEach& for_each, std::uint64_t count,
                                                      std::uint64_t rank) {
  constexpr std::uint64_t kMostCopied = std::uint64_t{1} << 19;  // half of a worker's least memory
  constexpr int kBinBits = 16;
  std::uint64_t low = 0;
  std::uint64_t high = UINT64_MAX;
  for (int shift = 64 - kBinBits; count > kMostCopied && low != high; shift -= kBinBits) {
    std::vector<std::uint64_t> bins(std::size_t{1} << kBinBits);
    for_each([&](std::uint64_t word) {
      if (word - low <= high - low) ++bins[(word - low) >> shift];
    });
    std::uint64_t bin = 0;
    for (; rank >= bins[bin]; ++bin) rank -= bins[bin];
    count = bins[bin];
    low += bin << shift;
    high = low + ((std::uint64_t{1} << shift) - 1);
  }
  static thread_local std::vector<std::uint64_t> reused;
  std::vector<std::uint64_t>& within = reused;
  within.clear();
  std::uint64_t least_above = UINT64_MAX;
  for_each([&](std::uint64_t word) {
    if (word > high) {
      least_above = std::min(least_above, word);
    } else if (word >= low && low != high) {
      within.push_back(word);
    }
  });
  const bool is_last = rank + 1 == count;
  if (low == high) return {low, is_last ? least_above : low};
  const auto wanted = within.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(within.begin(), wanted, within.end());
  return {*wanted, is_last ? least_above : *std::min_element(wanted + 1, within.end())};
}

// Interpolates linearly between the two nearest of `count` numbers, of which NaNs are the greatest.
template <class ForEach>
double quantile_of(const ForEach& for_each_number, std::uint64_t count, double fraction) {
  const double position = fraction * static_cast<double>(count - 1);
  const auto rank = static_cast<std::uint64_t>(position);
  const double weight = position - static_cast<double>(rank);
  const auto for_each_word = [&](const auto& visit) {
    for_each_number([&](double number) { visit(order_prefix(number)); });
  };
  const auto [lower, upper] = words_at_rank(for_each_word, count, rank);
  if (weight == 0 || lower == upper) return double_of_prefix(lower);
  return double_of_prefix(lower) * (1 - weight) + double_of_prefix(upper) * weight;
}

}  // namespace hmr::detail
