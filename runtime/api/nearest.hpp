// The fast part of a search for the nearest centre, for a group of points at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <hmr/runtime/config.hpp>

namespace hmr::detail {

// Ranks the centres by |c|^2 - 2 c.x, which takes one fused multiply-add for each coordinate
// instead of three operations. That rounds differently, so it answers only where rounding cannot
// change the answer.
template <class T>
class NearestScreen {
 public:
  static constexpr int kLanes = 32;
  static constexpr std::uint64_t kUnsure = UINT64_MAX;

  NearestScreen() = default;
  NearestScreen(const std::vector<T>& coordinates, std::size_t width);

  // `points` has the kLanes values of each axis side by side, aligned to 64 bytes. Writes an index
  // or kUnsure for each lane. Where it writes an index, the squared distance is below `ceiling`.
  void find(const T* points, std::uint64_t* nearest, T ceiling = std::numeric_limits<T>::max(),
            CpuVariant limit = CpuVariant::kAvx512) const;

  // The kernels' input. Coordinates are relative to `origin`, which keeps the products small.
  struct Terms {
    static constexpr std::size_t kTile = 8;

    std::vector<T> origin;
    std::vector<T> tiles;  // for kTile centres each: their |c|^2, and then -2 c, axis by axis
    T greatest_norm = 0;
  };

 private:
  Terms terms_;
};

}  // namespace hmr::detail
