// A bucket sort for the many rows of a graph. It puts items into buckets by interpolating a
// numeric key, which takes linear time if the keys are spread evenly, and is at worst std::sort.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <hmr/runtime/large_vector.hpp>

namespace hmr::detail {

// T has `<`, and a `double key()` that agrees with it, though different items may share a key.
template <class T>
class BucketSorter {
 public:
  void sort(std::span<T> items) {
    if (items.size() > kFewItems) distribute(items, kMostDepth);
    // Every item is now among a few neighbours of its place.
    for (std::size_t next = 1; next < items.size(); ++next) {
      if (!(items[next] < items[next - 1])) continue;
      const T item = items[next];
      std::size_t place = next;
      for (; place != 0 && item < items[place - 1]; --place) items[place] = items[place - 1];
      items[place] = item;
    }
  }

 private:
  static constexpr std::size_t kFewItems = 12;
  static constexpr std::size_t kMostBuckets = 4096;  // their ends stay in the nearest caches
  static constexpr int kMostDepth = 4;

  void distribute(std::span<T> items, int depth) {
    double least = items.front().key();
    double greatest = least;
    for (const T& item : items) {
      least = std::min(least, item.key());
      greatest = std::max(greatest, item.key());
    }
    const std::size_t buckets = std::min(2 * items.size(), kMostBuckets);
    const double scale = static_cast<double>(buckets - 1) / (greatest - least);
    if (depth == 0 || !std::isnormal(scale)) return std::sort(items.begin(), items.end());

    std::vector<std::size_t>& ends = ends_[depth - 1];
    ends.assign(buckets + 1, 0);
    const auto bucket_of = [=](const T& item) {
      return static_cast<std::int64_t>((item.key() - least) * scale);
    };
    for (const T& item : items) ++ends[bucket_of(item) + 1];
    const std::size_t fullest = std::ranges::max(ends);
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    spare_.assign(items.begin(), items.end());
    for (const T& item : spare_) items[ends[bucket_of(item)]++] = item;

    if (fullest <= kFewItems) return;
    for (std::size_t start = 0; const std::size_t end : ends) {
      if (end - start > kFewItems) distribute(items.subspan(start, end - start), depth - 1);
      start = end;
    }
  }

  LargeVector<T> spare_;
  std::vector<std::size_t> ends_[kMostDepth];
};

}  // namespace hmr::detail
