// The types in which hmrc's lane code is written. They hold a number for each record of a group,
// and loop over those in a way that the host compiler turns into SIMD instructions.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

namespace hmr::detail {

// Two AVX-512 registers of floats, so that a sum's additions overlap.
inline constexpr int kGroupLanes = 32;

#define HMR_LANE_LOOP for (int hmr_lane = 0; hmr_lane < ::hmr::detail::kGroupLanes; ++hmr_lane)
#ifdef __clang__
#define HMR_EACH_LANE HMR_LANE_LOOP
#else
// Unrolled, what is left of the loop keeps its numbers in registers. g++ hands the pragmas to an
// enclosing loop whose last statement this is, so it gets one of its own that ends otherwise.
#define HMR_EACH_LANE                                    \
  for (bool hmr_once = true; hmr_once; hmr_once = false) \
  _Pragma("GCC unroll 8") _Pragma("GCC ivdep") HMR_LANE_LOOP
#endif

template <class T>
struct alignas(64) Lanes {
  T values[kGroupLanes];

  T& operator[](int lane) { return values[lane]; }
  const T& operator[](int lane) const { return values[lane]; }
};

// A mask has 1 for each active lane, and 0 for the others.
struct Mask : Lanes<int> {
  [[nodiscard]] bool any() const {
    int all = 0;
    HMR_EACH_LANE all |= (*this)[hmr_lane];
    return all != 0;
  }
  void add(const Mask& other) { HMR_EACH_LANE values[hmr_lane] |= other[hmr_lane]; }
  void swap(Mask& other) noexcept { HMR_EACH_LANE std::swap(values[hmr_lane], other[hmr_lane]); }

  // Keeps the lanes in which `condition` holds, and returns the others.
  Mask keep(const Lanes<int>& condition) {
    Mask others;
    HMR_EACH_LANE {
      others[hmr_lane] = values[hmr_lane] & ~condition[hmr_lane];
      values[hmr_lane] &= condition[hmr_lane];
    }
    return others;
  }
};

inline constexpr Mask kAllLanes = [] {
  Mask all{};
  for (int& lane : all.values) lane = 1;
  return all;
}();

inline void leave(int& active, int& left, int condition) {
  left |= active & condition;
  active &= ~condition;
}

// This selects by bit masks, since g++ compiles `x = c ? y : x` to a branch or a masked store,
// which is slow with AVX2.
template <class T>
T pick(int condition, std::type_identity_t<T> chosen, T other) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    return std::bit_cast<T>(
        detail::pick(condition, std::bit_cast<Bits>(chosen), std::bit_cast<Bits>(other)));
  } else {
    const auto mask = static_cast<T>(-static_cast<int>(condition != 0));
    return static_cast<T>((chosen & mask) | (other & ~mask));
  }
}

template <class To, class T>
void take_lane(To& variable, const Lanes<T>& from, int lane) {
  variable = static_cast<To>(from[lane]);
}
template <class To, class T, std::size_t N>
void take_lane(To& array, const Lanes<T> (&from)[N], int lane) {
  for (std::size_t i = 0; i < N; ++i) detail::take_lane(array[i], from[i], lane);
}

// Of a lambda that has itself been captured.
template <std::size_t Index, class Snapshot>
const auto& capture_of(const Snapshot& lambda) {
  return std::get<Index>(lambda.hmr_fields());
}

}  // namespace hmr::detail
