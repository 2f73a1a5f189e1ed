#include "data/sort_rows.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace hmr::detail {
namespace {

struct SortEntry {
  std::uint64_t prefix;
  RowRef ref;
};

std::vector<std::uint64_t> prefixes_of(const Batch& batch, const Ordering& ordering) {
  std::vector<std::uint64_t> prefixes(batch.rows());
  ordering.prefixes(batch.view(), prefixes.data());
  return prefixes;
}

// A stable radix sort from the lowest byte up, which skips the bytes that all prefixes share.
void sort_by_prefix(std::vector<SortEntry>& entries) {
  std::uint64_t differing = 0;
  for (const SortEntry& entry : entries) differing |= entry.prefix ^ entries.front().prefix;
  std::vector<SortEntry> sorted(entries.size());
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if ((differing >> shift & 0xff) == 0) continue;
    std::array<std::size_t, 257> starts{};
    for (const SortEntry& entry : entries) ++starts[(entry.prefix >> shift & 0xff) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const SortEntry& entry : entries) sorted[starts[entry.prefix >> shift & 0xff]++] = entry;
    entries.swap(sorted);
  }
}

}  // namespace

std::vector<RowRef> sort_rows(std::span<const Batch> batches, const Ordering& ordering) {
  std::vector<SortEntry> entries;
  std::vector<BatchView> views;
  for (std::uint32_t batch = 0; batch < batches.size(); ++batch) {
    views.push_back(batches[batch].view());
    std::uint32_t row = 0;
    for (const auto prefix : prefixes_of(batches[batch], ordering)) {
      entries.push_back({prefix, {batch, row++}});
    }
  }
  sort_by_prefix(entries);

  std::vector<RowRef> rows(entries.size());
  std::ranges::transform(entries, rows.begin(), &SortEntry::ref);
  if (ordering.compare == nullptr) return rows;
  const auto less = [&](RowRef a, RowRef b) {
    return ordering.compare(views[a.batch], a.row, views[b.batch], b.row) < 0;
  };
  for (std::size_t first = 0, last = 0; first < entries.size(); first = last) {
    while (last < entries.size() && entries[last].prefix == entries[first].prefix) ++last;
    if (last - first > 1) std::stable_sort(rows.data() + first, rows.data() + last, less);
  }
  return rows;
}

Splitters::Splitters(const Batch& sample, std::span<const std::uint64_t> positions,
                     std::size_t ranges, const Ordering& ordering)
    : ordering_(ordering) {
  const std::vector<RowRef> sorted = sort_rows({&sample, 1}, ordering);
  std::vector<RowRef> chosen;
  for (std::size_t range = 1; range < ranges && !sorted.empty(); ++range) {
    chosen.push_back(sorted[range * sorted.size() / ranges]);
    positions_.push_back(positions[chosen.back().row]);
  }
  keys_ = select_rows(sample.schema(), {&sample, 1}, chosen);
  prefixes_ = prefixes_of(keys_, ordering);
}

std::vector<std::uint32_t> Splitters::ranges_of(const Batch& batch,
                                                std::uint64_t first_position) const {
  const std::vector<std::uint64_t> prefixes = prefixes_of(batch, ordering_);
  const auto is_before = [&](std::size_t row, std::size_t splitter) {
    if (prefixes[row] != prefixes_[splitter]) [[likely]] {
      return prefixes[row] < prefixes_[splitter];
    }
    const int order = ordering_.compare == nullptr
                          ? 0
                          : ordering_.compare(batch.view(), row, keys_.view(), splitter);
    return order != 0 ? order < 0 : first_position + row < positions_[splitter];
  };
  std::vector<std::uint32_t> ranges(batch.rows());
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    // The loop's length does not depend on the row, so there is no branch to mispredict.
    std::size_t low = 0;
    for (std::size_t count = prefixes_.size() + 1; count > 1; count -= count / 2) {
      low += is_before(row, low + count / 2 - 1) ? 0 : count / 2;
    }
    ranges[row] = static_cast<std::uint32_t>(low);
  }
  return ranges;
}

}  // namespace hmr::detail
