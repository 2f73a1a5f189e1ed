// One row of each record of a group, transposed so that the lanes of each position are contiguous.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <type_traits>
#include <vector>

#include <hmr/core/span.hpp>
#include <hmr/cpu/lanes.hpp>

namespace hmr::detail {

using LaneRoom = std::vector<Lanes<std::byte[8]>>;

template <class T>
class LaneRow {
 public:
  explicit LaneRow(LaneRoom& room) : room_(room) {}

  // For each lane in turn. A view's numbers stay where they are until `turn`.
  template <class Row>
  void set(int lane, const Row& row) {
    if constexpr (std::is_same_v<Row, Span<T>>) {
      views_[lane] = row.data();
    } else {
      if (lane == 0) make_room(std::size(row));
      for (std::size_t i = 0; i < size_ && i < std::size(row); ++i)
        positions_[i][lane] = static_cast<T>(row[i]);
    }
    in_all_sizes_ &= std::size(row);
    in_any_size_ |= std::size(row);
  }

  // False if the rows differ in length, or would not stay in the cache.
  bool turn() {
    if (in_all_sizes_ != in_any_size_ || in_any_size_ > kLongest) return false;
    if (positions_ != nullptr || in_any_size_ == 0) return true;
    make_room(in_any_size_);
    if constexpr (sizeof(T) == 4) {
      if (size_ >= 4) {
        turn_squares();
        return true;
      }
    }
    for (std::size_t i = 0; i < size_; ++i) {
      Lanes<T>& position = positions_[i];
      HMR_EACH_LANE position[hmr_lane] = views_[hmr_lane][i];
    }
    return true;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  const Lanes<T>& operator[](std::size_t position) const { return positions_[position]; }

 private:
  using Four = float __attribute__((vector_size(16)));

  static constexpr std::size_t kLongest = 2048;

  void make_room(std::size_t size) {
    size_ = size <= kLongest ? size : 0;
    if (room_.size() < size_) room_.resize(size_);
    positions_ = reinterpret_cast<Lanes<T>*>(room_.data());
  }

  void turn_squares() {
    const std::size_t size = size_;
    Lanes<T>* const positions = positions_;
    // Where the rows follow one another, the next group's come from memory while these are in use.
    const auto address = [&](int lane) { return reinterpret_cast<std::uintptr_t>(views_[lane]); };
    const std::uintptr_t stride = address(1) - address(0);
    const bool is_regular = address(kGroupLanes - 1) - address(0) == stride * (kGroupLanes - 1);
    const std::size_t ahead = is_regular ? stride * kGroupLanes : 0;
    for (int lane = 0; lane < kGroupLanes; lane += 4) {
      const std::array rows{views_[lane], views_[lane + 1], views_[lane + 2], views_[lane + 3]};
      // The last square may overlap the one before it.
      for (std::size_t next = 0; next < size; next += 4) {
        __builtin_prefetch(reinterpret_cast<const char*>(rows[0]) + ahead + 16 * next, 0, 2);
        const std::size_t first = next + 4 <= size ? next : size - 4;
        Four in[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) std::memcpy(&in[i], rows[i] + first, sizeof(Four));
        const Four a = __builtin_shufflevector(in[0], in[1], 0, 4, 1, 5);
        const Four b = __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5);
        const Four c = __builtin_shufflevector(in[0], in[1], 2, 6, 3, 7);
        const Four d = __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7);
        const Four out[]{
            __builtin_shufflevector(a, b, 0, 1, 4, 5), __builtin_shufflevector(a, b, 2, 3, 6, 7),
            __builtin_shufflevector(c, d, 0, 1, 4, 5), __builtin_shufflevector(c, d, 2, 3, 6, 7)};
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) std::memcpy(&positions[first + i][lane], &out[i], sizeof(Four));
      }
    }
  }

  LaneRoom& room_;
  Lanes<T>* positions_ = nullptr;
  std::size_t size_ = 0;
  std::size_t in_all_sizes_ = SIZE_MAX;  // bits
  std::size_t in_any_size_ = 0;
  std::array<const T*, kGroupLanes> views_;
};

// PointSet::nearest for lane code. The few points that the fast screen is unsure of use the exact
// method.
template <class Set, class T>
Lanes<std::uint64_t> nearest_in_lanes(const Set& set, const Lanes<T>* axes) {
  const auto& screen = set.hmr_screen();
  static_assert(std::remove_cvref_t<decltype(screen)>::kLanes == kGroupLanes);
  Lanes<std::uint64_t> nearest;
  screen.find(axes->values, nearest.values);
  std::uint64_t all = 0;
  HMR_EACH_LANE all |= nearest[hmr_lane];
  if (all != screen.kUnsure) return nearest;
  std::vector<T> point(set.width());
  for (int lane = 0; lane < kGroupLanes; ++lane) {
    if (nearest[lane] != screen.kUnsure) continue;
    for (std::size_t axis = 0; axis < point.size(); ++axis) point[axis] = axes[axis][lane];
    nearest[lane] = set.nearest(point);
  }
  return nearest;
}

}  // namespace hmr::detail
