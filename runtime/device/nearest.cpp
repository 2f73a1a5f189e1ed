// This file is compiled with fused multiply-adds allowed: its bound holds with and without them.
#include <algorithm>
#include <limits>
#include <type_traits>

#include <hmr/abi/variants.hpp>
#include <hmr/runtime/nearest.hpp>

#include "base/buffer.hpp"
#include "device/variants.hpp"

namespace hmr::detail {
namespace {

// Each pass compares `Rows` vectors of points with `Centres` centres, with all sums in registers.
template <class T, std::size_t VectorBytes, std::size_t Rows, std::size_t Centres>
class Screening {
 public:
  using Screen = NearestScreen<T>;
  using Terms = typename Screen::Terms;

  static void run(const Terms& terms, const T* points, T* scratch, T ceiling,
                  std::uint64_t* nearest) {
    for (std::size_t lane = 0; lane < Screen::kLanes; lane += Rows * kWidth) {
      Screening pass(terms, reinterpret_cast<Vector*>(scratch));
      pass.centre(reinterpret_cast<const Vector*>(points + lane));
      pass.measure();
      pass.report(ceiling, nearest + lane);
    }
  }

 private:
  using Index = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  // NOLINTBEGIN(modernize-use-using): g++ drops the attribute from an alias
  typedef T Vector __attribute__((vector_size(VectorBytes), may_alias));
  typedef Index Indices __attribute__((vector_size(VectorBytes)));
  // NOLINTEND(modernize-use-using)
  static constexpr std::size_t kWidth = VectorBytes / sizeof(T);
  static constexpr T kInfinity = std::numeric_limits<T>::infinity();

  Screening(const Terms& terms, Vector* centred)
      : terms_(terms), width_(terms.origin.size()), centred_(centred) {}

  void centre(const Vector* points) {
    const T* const origin = terms_.origin.data();
    for (std::size_t axis = 0; axis < width_; ++axis) {
#pragma GCC unroll 8
      for (std::size_t row = 0; row < Rows; ++row) {
        const Vector x = points[axis * (Screen::kLanes / kWidth) + row] - origin[axis];
        centred_[axis * Rows + row] = x;
        norms_[row] += x * x;
      }
    }
  }

  void measure() {
#pragma GCC unroll 8
    for (std::size_t row = 0; row < Rows; ++row) least_[row] = second_[row] = Vector{} + kInfinity;
    const std::size_t stride = (width_ + 1) * Terms::kTile;
    Indices index{};
    for (const T* tile = terms_.tiles.data(); tile != terms_.tiles.data() + terms_.tiles.size();
         tile += stride) {
      for (std::size_t first = 0; first < Terms::kTile; first += Centres)
        measure(tile + first, index);
    }
  }

  void measure(const T* terms, Indices& index) {
    Vector scores[Centres][Rows];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Centres * Rows; ++i)
      scores[i / Rows][i % Rows] = terms[i / Rows] - Vector{};
    const Vector* x = centred_;
    do {
      terms += Terms::kTile;
#pragma GCC unroll 16
      for (std::size_t i = 0; i < Centres * Rows; ++i)
        scores[i / Rows][i % Rows] += terms[i / Rows] * x[i % Rows];
      x += Rows;
    } while (x != centred_ + width_ * Rows);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Centres * Rows; ++i) {
      const std::size_t row = i % Rows;
      const Vector score = scores[i / Rows][row];
      // No comparison is used twice, so that each becomes a minimum or a maximum.
      const Vector least = least_[row];
      const Vector loser = score > least ? score : least;
      second_[row] = loser < second_[row] ? loser : second_[row];
      least_[row] = score < least ? score : least;
      best_[row] = least_[row] == least ? best_[row] : index;
      if (row == Rows - 1) index += 1;
    }
  }

  // With u = epsilon / 2, d axes and S = |x| + |c|, a score and the distance by the definition are
  // off by (3 d + 6) u S^2 together. That counts for two centres, and S^2 <= 2 (|x|^2 + |c|^2).
  void report(T ceiling, std::uint64_t* nearest) const {
    using Limits = std::numeric_limits<T>;
    const auto roundings = static_cast<T>(6 * width_ + 12);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < Rows; ++row) {
      // Whatever might overflow or underflow is left to the definition too.
      const Vector scale = (norms_[row] + terms_.greatest_norm) * 8;
      const Vector margin = roundings * (scale * (Limits::epsilon() / 8) + Limits::min());
      const Indices is_sure = (second_[row] - least_[row] > margin) & (scale < ceiling);
      const Indices found = is_sure ? best_[row] : Indices{} - 1;
      for (std::size_t lane = 0; lane < kWidth; ++lane) nearest[row * kWidth + lane] = found[lane];
    }
  }

  const Terms& terms_;
  std::size_t width_;
  Vector* centred_;
  Vector norms_[Rows]{};
  Vector least_[Rows];
  Vector second_[Rows];
  Indices best_[Rows]{};
};

template <class T>
using Terms = typename NearestScreen<T>::Terms;

template <class T>
__attribute__((flatten)) void screen_baseline(const Terms<T>& terms, const T* points, T* scratch,
                                              T ceiling, std::uint64_t* nearest) {
  Screening<T, 16, 2, 4>::run(terms, points, scratch, ceiling, nearest);
}

#ifdef __x86_64__
template <class T>
HMR_AVX2 void screen_avx2(const Terms<T>& terms, const T* points, T* scratch, T ceiling,
                          std::uint64_t* nearest) {
  Screening<T, 32, 2, 4>::run(terms, points, scratch, ceiling, nearest);
}

template <class T>
HMR_AVX512 void screen_avx512(const Terms<T>& terms, const T* points, T* scratch, T ceiling,
                              std::uint64_t* nearest) {
  Screening<T, 64, 2, 8>::run(terms, points, scratch, ceiling, nearest);
}
#endif

}  // namespace

template <class T>
NearestScreen<T>::NearestScreen(const std::vector<T>& coordinates, std::size_t width) {
  constexpr std::size_t kTile = Terms::kTile;
  const std::size_t size = coordinates.size() / width;
  terms_.origin.resize(width);
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    terms_.origin[i % width] += coordinates[i] / static_cast<T>(size);
  }
  const std::size_t tiles = (size + kTile - 1) / kTile;
  terms_.tiles.resize(tiles * (width + 1) * kTile);
  for (std::size_t centre = 0; centre < tiles * kTile; ++centre) {
    T* const own = &terms_.tiles[centre / kTile * (width + 1) * kTile + centre % kTile];
    if (centre >= size) {
      *own = std::numeric_limits<T>::infinity();
      continue;
    }
    for (std::size_t axis = 0; axis < width; ++axis) {
      const T c = coordinates[centre * width + axis] - terms_.origin[axis];
      *own += c * c;
      own[(axis + 1) * kTile] = -2 * c;
    }
    terms_.greatest_norm = std::max(terms_.greatest_norm, *own);
  }
}

template <class T>
void NearestScreen<T>::find(const T* points, std::uint64_t* nearest, T ceiling,
                            CpuVariant limit) const {
  static const CpuVariant widest = widest_cpu_variant();
  thread_local Buffer room;
  room.grow(terms_.origin.size() * kLanes * sizeof(T));
  auto* const scratch = reinterpret_cast<T*>(room.data());
  [[maybe_unused]] const CpuVariant variant = std::min(widest, limit);
#ifdef __x86_64__
  if (variant == CpuVariant::kAvx512)
    return screen_avx512<T>(terms_, points, scratch, ceiling, nearest);
  if (variant == CpuVariant::kAvx2)
    return screen_avx2<T>(terms_, points, scratch, ceiling, nearest);
#endif
  screen_baseline<T>(terms_, points, scratch, ceiling, nearest);
}

template class NearestScreen<float>;
template class NearestScreen<double>;

}  // namespace hmr::detail
