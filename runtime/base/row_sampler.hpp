// A Bernoulli sample, in which a seed and a row's position alone decide whether the row stays.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/arithmetic.hpp"

namespace hmr::detail {

class RowSampler {
 public:
  RowSampler(double fraction, std::uint64_t seed)
      : limit_(static_cast<std::uint64_t>(std::ldexp(fraction, kRandomBits))),
        salt_(scrambled(~seed)) {}

  [[nodiscard]] constexpr bool keeps(std::uint64_t position) const {
    return scrambled(scrambled(position) + salt_) >> (64 - kRandomBits) < limit_;
  }

 private:
  static constexpr int kRandomBits = 53;  // as many as a double has

  std::uint64_t limit_;
  std::uint64_t salt_;
};

}  // namespace hmr::detail
