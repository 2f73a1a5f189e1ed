#include "data/sort_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

// An entry holds the leading bits of a row's prefix, and below them the row's number to break ties.
using Entry = std::uint64_t;

constexpr unsigned kWidestDigit = 11;  // so that the histograms stay in the L1 cache
constexpr std::size_t kFewEntries = 24;

void sort_by_insertion(std::span<Entry> entries) {
  for (std::size_t next = 1; next < entries.size(); ++next) {
    const Entry entry = entries[next];
    std::size_t at = next;
    for (; at != 0 && entries[at - 1] > entry; --at) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

// Runs two passes of an LSD radix sort, on digits of `width` bits from bit `shift` up.
void sort_by_digits(std::span<Entry> entries, unsigned shift, unsigned width, Entry* spare) {
  const std::size_t mask = (std::size_t{1} << width) - 1;
  std::array<std::uint32_t, std::size_t{1} << kWidestDigit> low;
  std::array<std::uint32_t, std::size_t{1} << kWidestDigit> high;
  std::fill_n(low.begin(), mask + 1, 0);
  std::fill_n(high.begin(), mask + 1, 0);
  for (const Entry entry : entries) {
    ++low[entry >> shift & mask];
    ++high[entry >> (shift + width) & mask];
  }
  std::exclusive_scan(low.begin(), low.begin() + mask + 1, low.begin(), 0U);
  std::exclusive_scan(high.begin(), high.begin() + mask + 1, high.begin(), 0U);
  for (const Entry entry : entries) spare[low[entry >> shift & mask]++] = entry;
  for (const Entry entry : std::span(spare, entries.size())) {
    entries[high[entry >> (shift + width) & mask]++] = entry;
  }
}

// Calls `visit(first, count)` for each run of two or more indices below `size` that are `same`.
template <class Same, class Visit>
void for_each_tie(std::size_t size, const Same& same, const Visit& visit) {
  for (std::size_t last = 1; last < size; ++last) {
    if (!same(last - 1, last)) continue;
    const std::size_t first = last - 1;
    while (last < size && same(first, last)) ++last;
    visit(first, last - first);
  }
}

// The entries must ascend in their lowest `row_bits`, and be equal above their lowest `bits`. This
// sorts by just enough leading bits to separate nearly all entries, and then sorts the ties.
void sort_entries(std::span<Entry> entries, unsigned bits, unsigned row_bits, Entry* spare) {
  if (bits <= row_bits) return;
  if (entries.size() <= kFewEntries) return sort_by_insertion(entries);
  const unsigned enough = std::bit_width(entries.size()) + 4;
  const unsigned width =
      std::min<unsigned>(divide_up(std::min(bits - row_bits, enough), 2), kWidestDigit);
  const unsigned shift = bits - 2 * width;
  sort_by_digits(entries, shift, width, spare);
  if (shift <= row_bits) return;
  for_each_tie(
      entries.size(), [&](auto a, auto b) { return (entries[a] ^ entries[b]) >> shift == 0; },
      [&](auto first, auto count) {
        sort_entries(entries.subspan(first, count), shift, row_bits, spare);
      });
}

// Sorts the rows `row_at(i)`, which must ascend, into the lowest bits of `entries`. Returns true if
// the last bits of the prefixes did not fit, so that ties must be sorted again.
template <class RowAt>
bool sort_by_prefix(std::span<Entry> entries, const RowAt& row_at,
                    std::span<const std::uint64_t> prefixes, Entry* spare) {
  const unsigned row_bits = std::bit_width(prefixes.size());
  std::uint64_t least = UINT64_MAX;
  std::uint64_t most = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    least = std::min(least, prefixes[row_at(i)]);
    most = std::max(most, prefixes[row_at(i)]);
  }
  const unsigned differing = std::bit_width(most - least);
  const unsigned kept = std::min(differing, 64 - row_bits);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::uint64_t row = row_at(i);
    entries[i] = (prefixes[row] - least) >> (differing - kept) << row_bits | row;
  }
  sort_entries(entries, kept + row_bits, row_bits, spare);
  return kept != differing;
}

std::vector<RowRef> rows_by_prefix(std::span<const std::uint64_t> prefixes) {
  const unsigned row_bits = std::bit_width(prefixes.size());
  const auto row_of = [=](Entry entry) {
    return static_cast<std::uint32_t>(entry & ((Entry{1} << row_bits) - 1));
  };
  const Buffer memory(2 * prefixes.size() * sizeof(Entry));
  const std::span entries(reinterpret_cast<Entry*>(memory.data()), prefixes.size());
  Entry* const spare = entries.data() + entries.size();
  if (sort_by_prefix(entries, std::identity(), prefixes, spare)) {
    // The bits that were cut off are no more than those of a row's number, so they fit now.
    for_each_tie(
        entries.size(), [&](auto a, auto b) { return (entries[a] ^ entries[b]) >> row_bits == 0; },
        [&](auto first, auto count) {
          const std::span tie = entries.subspan(first, count);
          sort_by_prefix(tie, [&](std::size_t i) { return row_of(tie[i]); }, prefixes, spare);
        });
  }
  std::vector<RowRef> rows(entries.size());
  std::ranges::transform(entries, rows.begin(),
                         [&](Entry entry) { return RowRef{0, row_of(entry)}; });
  return rows;
}

}  // namespace

std::vector<std::uint64_t> prefixes_of(const Batch& batch, const Ordering& ordering) {
  std::vector<std::uint64_t> prefixes(batch.rows());
  ordering.prefixes(ordering.key_function, batch.view(), prefixes.data());
  return prefixes;
}

std::vector<RowRef> sort_rows(const Batch& batch, const Ordering& ordering) {
  const std::vector<std::uint64_t> prefixes = prefixes_of(batch, ordering);
  std::vector<RowRef> rows = rows_by_prefix(prefixes);
  if (ordering.compare == nullptr) return rows;
  const BatchView view = batch.view();
  const auto less = [&](RowRef a, RowRef b) {
    return ordering.compare(view, a.row, view, b.row) < 0;
  };
  for_each_tie(
      rows.size(), [&](auto a, auto b) { return prefixes[rows[a].row] == prefixes[rows[b].row]; },
      [&](auto first, auto count) { std::stable_sort(&rows[first], &rows[first] + count, less); });
  return rows;
}

Splitters::Splitters(const Batch& sample, std::span<const std::uint64_t> positions,
                     std::size_t ranges, const Ordering& ordering)
    : ordering_(ordering) {
  const std::vector<RowRef> sorted = sort_rows(sample, ordering);
  std::vector<RowRef> chosen;
  for (std::size_t range = 1; range < ranges && !sorted.empty(); ++range) {
    chosen.push_back(sorted[range * sorted.size() / ranges]);
    positions_.push_back(positions[chosen.back().row]);
  }
  keys_ = select_rows(sample, chosen);
  splitter_index_ = SplitterIndex(prefixes_of(keys_, ordering));
}

std::vector<std::uint32_t> Splitters::ranges_of(const Batch& batch,
                                                std::uint64_t first_position) const {
  const std::vector<std::uint64_t> prefixes = prefixes_of(batch, ordering_);
  std::vector<std::uint32_t> ranges(batch.rows());
  splitter_index_.count_below(prefixes, ranges.data());
  const std::span<const std::uint64_t> splitters = splitter_index_.splitters();
  for (std::size_t row = 0; row < ranges.size(); ++row) {
    if (ranges[row] == splitters.size() || splitters[ranges[row]] != prefixes[row]) continue;
    const auto is_passed = [&](const std::uint64_t& prefix) {
      if (prefix != prefixes[row]) return false;
      const std::size_t splitter = &prefix - splitters.data();
      const int order = ordering_.compare == nullptr
                            ? 0
                            : ordering_.compare(batch.view(), row, keys_.view(), splitter);
      return order != 0 ? order > 0 : first_position + row >= positions_[splitter];
    };
    ranges[row] =
        std::partition_point(splitters.begin() + ranges[row], splitters.end(), is_passed) -
        splitters.begin();
  }
  return ranges;
}

}  // namespace hmr::detail
