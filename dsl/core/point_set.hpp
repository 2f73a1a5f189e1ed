#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include <hmr/core/record.hpp>
#include <hmr/runtime/nearest.hpp>

namespace hmr {
inline namespace HMR_SIDE {

// Points of one width, laid out so that a lambda that captures them measures its distance to many
// at once. Every device adds the same terms in the same order, and so finds the same nearest point.
template <class T>
class PointSet {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "hmr::PointSet<T>: T must be float or double");

 public:
#ifndef __CUDACC__
  // `coordinates` holds the points one after another.
  template <class Numbers>
  PointSet(const Numbers& coordinates, std::size_t width) : width_(width) {
    detail::require(width != 0 && coordinates.size() != 0 && coordinates.size() % width == 0,
                    "hmr::PointSet: the coordinates must make one or more whole points");
    size_ = coordinates.size() / width;
    // The lanes after the last point are infinitely far away.
    Axis unused;
    unused.lanes.fill(std::numeric_limits<T>::infinity());
    blocks_.resize((size_ + kLanes - 1) / kLanes * width, unused);
    std::vector<T> own(coordinates.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
      const std::size_t point = i / width;
      own[i] = static_cast<T>(coordinates[i]);
      blocks_[point / kLanes * width + i % width].lanes[point % kLanes] = own[i];
    }
    screen_ = {own, width};
  }

  [[nodiscard]] const detail::NearestScreen<T>& hmr_screen() const { return screen_; }
#endif

  [[nodiscard]] HMR_PORTABLE std::size_t size() const { return size_; }
  [[nodiscard]] HMR_PORTABLE std::size_t width() const { return width_; }

  // The index of the point nearest to `point`; the lowest, if there are several.
  [[nodiscard]] HMR_PORTABLE std::size_t nearest(Span<T> point) const {
    // Distances are not negative, so their bits order as they do, and integer minima vectorize.
    constexpr auto kInfinity = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
    std::array<Bits, kLanes> least;
    std::array<Bits, kLanes> first_of_least{};
    least.fill(kInfinity);
    for_each_block(point, [&](std::size_t first, const Block& distances) {
#pragma omp simd
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const Bits distance = std::bit_cast<Bits>(distances[lane]) & kNoSign;
        first_of_least[lane] =
            distance < least[lane] ? static_cast<Bits>(first) : first_of_least[lane];
        least[lane] = distance < least[lane] ? distance : least[lane];
      }
    });
    Bits overall = kInfinity;
    for (const Bits each : least) overall = each < overall ? each : overall;
    Bits index = kNoSign;
    for (Bits lane = 0; lane < Bits{kLanes}; ++lane) {
      const Bits candidate = (first_of_least[lane] + lane) | (least[lane] == overall ? 0 : kNoSign);
      index = candidate < index ? candidate : index;
    }
    return static_cast<std::size_t>(index);
  }

  // Calls `visit(index, squared_distance)` for each point, in order.
  template <class Visit>
  HMR_PORTABLE void for_each_distance(Span<T> point, Visit visit) const {
    for_each_block(point, [&](std::size_t first, const Block& distances) {
      for (std::size_t lane = 0; lane < kLanes && first + lane < size_; ++lane) {
        visit(first + lane, distances[lane]);
      }
    });
  }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(size_, width_, blocks_); }

 private:
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  static constexpr Bits kNoSign = std::numeric_limits<Bits>::max();
  static constexpr std::size_t kLanes = 32 / sizeof(T);
  using Block = std::array<T, kLanes>;

  // One coordinate of a block of points. It is aligned so that no load straddles two cache lines.
  struct alignas(sizeof(Block)) Axis {
    Block lanes;
    [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(lanes); }
  };

#ifdef __CUDACC__
  using LoadedAxis = Axis;  // nvcc makes a copy with vector loads, but reads lanes one by one
#else
  using LoadedAxis = const Axis&;
#endif

  template <class Visit>
  HMR_PORTABLE void for_each_block(Span<T> point, const Visit& visit) const {
    detail::require(point.size() == width_, "hmr::PointSet: the point has another width");
    std::size_t first = 0;
#ifndef __CUDACC__
    // Four blocks at a time give enough independent sums to hide the latency of an addition. A GPU
    // hides it behind other warps, of which more fit if each takes fewer registers.
    for (; first + 3 * kLanes < size_; first += 4 * kLanes) measure<4>(point, first, visit);
#endif
    for (; first < size_; first += kLanes) measure<1>(point, first, visit);
  }

  template <std::size_t Blocks, class Visit>
  HMR_PORTABLE void measure(Span<T> point, std::size_t first, const Visit& visit) const {
    std::array<Block, Blocks> sums;
    const Axis* const blocks = blocks_.data() + first / kLanes * width_;
    // The first axis starts the sums, since clearing them would send them through memory.
    const auto add_axis = [&](std::size_t axis, auto is_first) {
      const T coordinate = point[axis];
#pragma GCC unroll 4
      for (std::size_t block = 0; block < Blocks; ++block) {
        LoadedAxis loaded = blocks[block * width_ + axis];
#pragma omp simd
        for (std::size_t lane = 0; lane < kLanes; ++lane) {
          const T gap = loaded.lanes[lane] - coordinate;
          sums[block][lane] = is_first ? gap * gap : sums[block][lane] + gap * gap;
        }
      }
    };
    add_axis(0, std::true_type());
    for (std::size_t axis = 1; axis < width_; ++axis) add_axis(axis, std::false_type());
#pragma GCC unroll 4
    for (std::size_t block = 0; block < Blocks; ++block) visit(first + block * kLanes, sums[block]);
  }

  std::size_t size_ = 0;
  std::size_t width_ = 0;
  // For each block of kLanes points, its axes in order.
#ifdef __CUDACC__
  Span<Axis> blocks_;
#else
  std::vector<Axis> blocks_;
  detail::NearestScreen<T> screen_;
#endif
};

}  // namespace HMR_SIDE
}  // namespace hmr
