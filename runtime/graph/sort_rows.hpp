// Sorts the rows of a graph, and keeps only the lightest of parallel arcs.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/runtime/graph.hpp>

#include "graph/bucket_sort.hpp"

namespace hmr::detail {

// The far ends of an Adjacency, which are of type End.
template <class End>
auto& ends_of(auto& rows) {
  if constexpr (std::is_same_v<End, Vertex>) {
    return rows.wide_ends;
  } else {
    return rows.narrow_ends;
  }
}

template <class End>
struct PlainArc {
  End far;

  static constexpr bool kIsWeighted = false;
  static PlainArc of(Vertex far, double /*weight*/) { return {static_cast<End>(far)}; }
  static PlainArc load(const Adjacency& rows, std::size_t at) { return {ends_of<End>(rows)[at]}; }
  void store(Adjacency& rows, std::size_t at) const { ends_of<End>(rows)[at] = far; }

  [[nodiscard]] double key() const { return static_cast<double>(far); }
  bool operator<(const PlainArc& other) const { return far < other.far; }
};

template <class End>
struct [[gnu::packed, gnu::aligned(4)]] WeightedArc {
  End far;
  double weight;

  static constexpr bool kIsWeighted = true;
  static WeightedArc of(Vertex far, double weight) { return {static_cast<End>(far), weight}; }
  static WeightedArc load(const Adjacency& rows, std::size_t at) {
    return {ends_of<End>(rows)[at], rows.weights[at]};
  }
  void store(Adjacency& rows, std::size_t at) const {
    ends_of<End>(rows)[at] = far;
    rows.weights[at] = weight;
  }

  [[nodiscard]] double key() const { return weight; }
  bool operator<(const WeightedArc& other) const {
    return weight < other.weight || (weight == other.weight && far < other.far);
  }
};

// Arc is a PlainArc or a WeightedArc.
template <class Arc>
class RowSorter {
 public:
  // Sorts the rows from `first` up to `end`, and closes the gaps between them. Row `end` then
  // starts where they stop.
  void sort_rows(Adjacency& rows, std::size_t first, std::size_t end) {
    std::uint64_t kept = rows.starts[first];
    for (std::size_t number = first; number < end; ++number) {
      const std::uint64_t start = std::exchange(rows.starts[number], kept);
      const std::size_t length = rows.starts[number + 1] - start;
      if (row_.size() < length) row_.resize(length);
      const std::span<Arc> row(row_.data(), length);
      for (std::size_t i = 0; i < length; ++i) row[i] = Arc::load(rows, start + i);
      sorter_.sort(row);
      for (const Arc& arc : row.first(keep_first_of_each_end(row))) arc.store(rows, kept++);
    }
    rows.starts[end] = kept;
  }

 private:
  // Moves those arcs to the front, and returns their number.
  std::size_t keep_first_of_each_end(std::span<Arc> row) {
    constexpr std::size_t kShortRow = 8;
    std::size_t kept = 0;
    const auto keep_if = [&](const auto& is_new) {
      for (const Arc arc : row) {
        if (is_new(arc.far)) row[kept++] = arc;
      }
    };
    if constexpr (!Arc::kIsWeighted) {
      keep_if([&](End far) { return kept == 0 || row[kept - 1].far != far; });
    } else if (row.size() <= kShortRow) {
      keep_if([&](End far) {
        return std::ranges::none_of(row.first(kept), [&](Arc arc) { return arc.far == far; });
      });
    } else {
      seen_.assign(std::bit_ceil(4 * row.size()), kFree);
      keep_if([&](End far) { return add_to_seen(far); });
    }
    return kept;
  }

  using End = decltype(Arc::far);
  static constexpr End kFree = ~End{0};

  bool add_to_seen(End far) {
    constexpr std::uint64_t kOddFactor = 0x9e3779b97f4a7c15;
    const std::size_t mask = seen_.size() - 1;
    std::size_t slot = far * kOddFactor >> std::countl_zero(mask);
    while (seen_[slot] != kFree && seen_[slot] != far) slot = (slot + 1) & mask;
    return std::exchange(seen_[slot], far) == kFree;
  }

  std::vector<Arc> row_;
  BucketSorter<Arc> sorter_;
  std::vector<End> seen_;  // a hash set
};

}  // namespace hmr::detail
