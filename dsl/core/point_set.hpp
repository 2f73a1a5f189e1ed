#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include <hmr/core/record.hpp>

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
    blocks_.resize((size_ + kLanes - 1) / kLanes * kLanes * width,
                   std::numeric_limits<T>::infinity());
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      const std::size_t point = i / width;
      blocks_[(point / kLanes * width + i % width) * kLanes + point % kLanes] =
          static_cast<T>(coordinates[i]);
    }
  }
#endif

  [[nodiscard]] HMR_PORTABLE std::size_t size() const { return size_; }
  [[nodiscard]] HMR_PORTABLE std::size_t width() const { return width_; }

  // The index of the point nearest to `point`; the lowest, if there are several.
  [[nodiscard]] HMR_PORTABLE std::size_t nearest(Span<T> point) const {
    // Distances are not negative, so their bits order as they do, and integer minima vectorize.
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    check_width(point);
    auto least = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
    std::size_t index = 0;
    for (std::size_t first = 0; first < size_; first += kLanes) {
      const auto distances = std::bit_cast<std::array<Bits, kLanes>>(block_distances(point, first));
      Bits block_least = least;
#pragma omp simd reduction(min : block_least)
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        block_least = distances[lane] < block_least ? distances[lane] : block_least;
      }
      Bits least_lane = kLanes;
#pragma omp simd reduction(min : least_lane)
      for (Bits lane = 0; lane < kLanes; ++lane) {
        const Bits candidate = distances[lane] == block_least ? lane : kLanes;
        least_lane = candidate < least_lane ? candidate : least_lane;
      }
      index = block_least < least ? first + least_lane : index;
      least = block_least;
    }
    return index;
  }

  // Calls `visit(index, squared_distance)` for each point, in order.
  template <class Visit>
  HMR_PORTABLE void for_each_distance(Span<T> point, Visit visit) const {
    check_width(point);
    for (std::size_t first = 0; first < size_; first += kLanes) {
      const auto distances = block_distances(point, first);
      for (std::size_t lane = 0; lane < kLanes && first + lane < size_; ++lane) {
        visit(first + lane, distances[lane]);
      }
    }
  }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(size_, width_, blocks_); }

 private:
  // Four AVX2 registers: enough independent sums to hide the latency of an addition.
  static constexpr std::size_t kLanes = 128 / sizeof(T);

  HMR_PORTABLE void check_width(Span<T> point) const {
    detail::require(point.size() == width_, "hmr::PointSet: the point has another width");
  }

  [[nodiscard]] HMR_PORTABLE std::array<T, kLanes> block_distances(Span<T> point,
                                                                   std::size_t first) const {
    std::array<T, kLanes> sums{};
    const T* lanes = blocks_.data() + first * width_;
    for (const T coordinate : point) {
#pragma omp simd
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const T gap = lanes[lane] - coordinate;
        sums[lane] += gap * gap;
      }
      lanes += kLanes;
    }
    return sums;
  }

  std::size_t size_ = 0;
  std::size_t width_ = 0;
  // For each block of kLanes points: their first coordinates, then their second, and so on.
#ifdef __CUDACC__
  Span<T> blocks_;
#else
  std::vector<T> blocks_;
#endif
};

}  // namespace HMR_SIDE
}  // namespace hmr
