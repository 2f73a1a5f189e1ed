// Finds characters 64 bytes at a time, for the readers that look for the structure of text.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

inline constexpr std::size_t kMaskBytes = kTextPadding;

// A mask with a bit for each of the kMaskBytes bytes that equals `a`, `b` or `c`.
inline std::uint64_t matches_in(const char* block, char a, char b, char c) {
  std::uint64_t bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kMaskBytes; at += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at));
    const auto equal = [&](char wanted) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)); };
    bits |= static_cast<std::uint64_t>(_mm_movemask_epi8(equal(a) | equal(b) | equal(c))) << at;
  }
#else
  for (std::size_t at = 0; at < kMaskBytes; ++at) {
    bits |= std::uint64_t{block[at] == a || block[at] == b || block[at] == c} << at;
  }
#endif
  return bits;
}

}  // namespace hmr::detail
