// Scans many bytes of text at once. The SIMD forms may read past the end of the text, but never
// past the end of its page, and ignore what they find there.
#pragma once

// <emmintrin.h> brings this, and with it the overloads of a bare `abs`, which must not come and go.
#include <stdlib.h>  // NOLINT(modernize-deprecated-headers)

#include <array>
#include <cstddef>
#include <cstdint>

#include <hmr/core/portable.hpp>

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HMR_EXACT_READS
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__CUDACC__) || \
    !defined(__SSE2__)
#define HMR_EXACT_READS
#endif
#ifndef HMR_EXACT_READS
#include <emmintrin.h>
#endif

namespace hmr::detail {

HMR_PORTABLE inline unsigned lowest_bit(std::uint64_t mask) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(mask)) - 1;
#else
  return static_cast<unsigned>(__builtin_ctzll(mask));
#endif
}

#ifndef HMR_EXACT_READS
inline bool within_page(const char* text, std::size_t bytes) {
  constexpr std::uintptr_t kPage = 4096;
  return (reinterpret_cast<std::uintptr_t>(text) & (kPage - 1)) <= kPage - bytes;
}

// Hides which object `text` points into, or the optimizer may act on the read being out of bounds.
inline const __m128i* as_vectors(const char* text) {
  asm("" : "+r"(text));
  return reinterpret_cast<const __m128i*>(text);
}
#endif

struct IsByte {
  char byte;

  HMR_PORTABLE bool operator()(char c) const { return c == byte; }
#ifndef HMR_EXACT_READS
  __m128i operator()(__m128i bytes) const { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)); }
#endif
};

struct IsSpace {
  HMR_PORTABLE bool operator()(char c) const { return c == ' ' || (c >= '\t' && c <= '\r'); }
#ifndef HMR_EXACT_READS
  __m128i operator()(__m128i bytes) const {
    // Moves \t..\r to the five greatest signed values, where one comparison finds them.
    const __m128i shifted = _mm_add_epi8(bytes, _mm_set1_epi8(127 - '\r'));
    return _mm_or_si128(_mm_cmpgt_epi8(shifted, _mm_set1_epi8(127 - 5)), IsByte{' '}(bytes));
  }
#endif
};

// Bit i says whether text[i] passes `test`, for the first Width bytes or all `size` if that is
// fewer. `size` is not zero.
template <std::size_t Width, class Test>
HMR_PORTABLE std::uint64_t match_mask(const char* text, std::size_t size, Test test) {
  const std::size_t count = size < Width ? size : Width;
  std::uint64_t mask = 0;
#ifndef HMR_EXACT_READS
  if (within_page(text, Width) || size >= Width) [[likely]] {
    const __m128i* vectors = as_vectors(text);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Width / 16; ++i) {
      const auto bits =
          static_cast<unsigned>(_mm_movemask_epi8(test(_mm_loadu_si128(vectors + i))));
      mask |= std::uint64_t{bits} << (16 * i);
    }
    return mask & (UINT64_MAX >> (64 - count));
  }
#pragma GCC unroll 1
#endif
  for (std::size_t i = 0; i < count; ++i) mask |= std::uint64_t{test(text[i])} << i;
  return mask;
}

struct WordPair {
  std::uint64_t low;
  std::uint64_t high;
};

// Up to 16 bytes as two little-endian words, padded with zeros.
HMR_PORTABLE inline WordPair load_short(const char* text, std::size_t size) {
#ifndef HMR_EXACT_READS
  if (size != 0 && within_page(text, 16)) [[likely]] {
    static constexpr std::array<std::int64_t, 4> kOnesThenZeros{-1, -1, 0, 0};
    const char* window = reinterpret_cast<const char*>(kOnesThenZeros.data()) + 16 - size;
    const __m128i kept = _mm_and_si128(_mm_loadu_si128(as_vectors(text)),
                                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(window)));
    return {static_cast<std::uint64_t>(kept[0]), static_cast<std::uint64_t>(kept[1])};
  }
#endif
  WordPair words{0, 0};
  for (std::size_t i = size; i-- > 0;) {
    words.high = words.high << 8 | words.low >> 56;
    words.low = words.low << 8 | static_cast<unsigned char>(text[i]);
  }
  return words;
}

}  // namespace hmr::detail
