#pragma once

#include <cmath>
#include <cstdint>

#include <hmr/core/fail.hpp>
#include <hmr/core/portable.hpp>

namespace hmr {

// Random numbers for a lambda. One that is made for each record, with the record's number as its
// stream, gives the same numbers on any ranks and devices. It is SplitMix64 (Steele, Lea and Flood,
// 2014), started at a place that the seed and the stream decide, and is no use for secrets. No
// two streams of a seed start with the same 64 bits.
class Random {
 public:
  using result_type = std::uint64_t;  // NOLINT(readability-identifier-naming): for <random>

  HMR_PORTABLE constexpr Random(std::uint64_t seed, std::uint64_t stream)
      : state_(scramble(scramble(seed + kStep) + stream * kStep)) {}

  HMR_PORTABLE static constexpr std::uint64_t min() { return 0; }
  HMR_PORTABLE static constexpr std::uint64_t max() { return UINT64_MAX; }
  HMR_PORTABLE constexpr std::uint64_t operator()() { return scramble(state_ += kStep); }

  // Returns a number in [0, 1).
  HMR_PORTABLE constexpr double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

  // Returns a number in [0, end), each equally likely.
  HMR_PORTABLE std::int64_t below(std::int64_t end) {
    detail::require(end > 0, "Random::below: the end must be positive");
    const auto count = static_cast<std::uint64_t>(end);
    while (true) {
      const std::uint64_t bits = (*this)();
      const std::uint64_t rest = bits % count;
      // The last run of `count` numbers is cut short, and would favour the low ones.
      if (bits - rest <= -count) return static_cast<std::int64_t>(rest);
    }
  }

  // Returns a normal variate with mean 0 and variance 1, by Marsaglia's polar method.
  HMR_PORTABLE double normal() {
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double square = x * x + y * y;
      if (square < 1 && square > 0) return x * std::sqrt(-2 * std::log(square) / square);
    }
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  HMR_PORTABLE static constexpr std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t state_;
};

}  // namespace hmr
