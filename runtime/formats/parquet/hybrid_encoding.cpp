#include "formats/parquet/hybrid_encoding.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "base/arithmetic.hpp"
#include "base/cloned.hpp"
#include "formats/parquet/page_bytes.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace hmr::detail::parquet_file {
namespace {

constexpr std::size_t kGroup = 8;  // packed numbers, which take `width` bytes

void unpack_singly(const char* in, unsigned width, std::size_t groups, std::uint32_t* out) {
  const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
  for (std::size_t i = 0; i < groups * kGroup; ++i) {
    out[i] = load_unaligned<std::uint64_t>(in + i * width / 8) >> (i * width % 8) & mask;
  }
}

// Unpacks whole groups of one width.
class Unpacker {
 public:
  // Each half of a group is loaded from the byte that it starts in. A shuffle then gives each
  // number the four bytes that it lies in.
  explicit Unpacker(unsigned width) : width_(width) {
    for (unsigned number = 0; number < kGroup; ++number) {
      const unsigned bit = number * width - (number < kGroup / 2 ? 0 : width / 2 * 8);
      bytes_[number] = bit / 8 * 0x01010101 + 0x03020100;
      shifts_[number] = bit % 8;
    }
  }

  void unpack(std::string_view packed, std::size_t groups, std::uint32_t* out) const {
    const char* const in = packed.data();
#ifdef __x86_64__
    constexpr unsigned kWidestInFourBytes = 25;
    if (width_ <= kWidestInFourBytes && __builtin_cpu_supports("avx2"))
      return unpack_avx2(in, groups, out);
#endif
    unpack_singly(in, width_, groups, out);
  }

 private:
#ifdef __x86_64__
  // NOLINTBEGIN(portability-simd-intrinsics): no compiler finds this shuffle by itself
  __attribute__((target("avx2"))) void unpack_avx2(const char* in, std::size_t groups,
                                                   std::uint32_t* out) const {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes_.data()));
    const __m256i shifts = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(shifts_.data()));
    const __m256i mask = _mm256_set1_epi32((1 << width_) - 1);
    for (const unsigned width = width_; groups != 0; --groups, in += width, out += kGroup) {
      const __m256i halves = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(in + width / 2),
                                                 reinterpret_cast<const __m128i*>(in));
      const __m256i shifted = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, bytes), shifts);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_and_si256(shifted, mask));
    }
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif

  unsigned width_;
  std::array<std::uint32_t, kGroup> bytes_{};
  std::array<std::uint32_t, kGroup> shifts_{};
};

HMR_CLONED std::uint32_t greatest_of(std::span<const std::uint32_t> numbers) {
  std::uint32_t greatest = 0;
  const std::size_t count = numbers.size();
#pragma omp simd reduction(max : greatest)
  for (std::size_t i = 0; i < count; ++i) greatest = numbers[i] > greatest ? numbers[i] : greatest;
  return greatest;
}

}  // namespace

bool is_one_run(std::string_view encoded, std::size_t count, std::uint32_t number) {
  return take_varint(encoded) == count << 1 &&
         static_cast<std::uint8_t>(take_bytes(encoded, 1).front()) == number;
}

std::uint32_t decode_hybrid(std::string_view encoded, unsigned width, std::size_t count,
                            std::uint32_t* out) {
  if (width > 32) throw Damaged("a page");
  const Unpacker unpacker(width);
  for (std::size_t done = 0; done < count;) {
    // The lowest bit says whether a run is packed, and the others give its length.
    const std::uint64_t header = take_varint(encoded);
    const bool is_packed = (header & 1) != 0;
    const std::size_t numbers =
        std::min<std::uint64_t>((header >> 1) * (is_packed ? kGroup : 1), count - done);
    if (is_packed) {
      // A writer may leave out the bytes that the last group does not fill.
      unpacker.unpack(take_bytes(encoded, divide_up(numbers * width, 8)),
                      divide_up(numbers, kGroup), out + done);
    } else {
      std::uint32_t repeated = 0;
      std::memcpy(&repeated, take_bytes(encoded, divide_up(width, 8)).data(), divide_up(width, 8));
      std::fill_n(out + done, numbers, repeated);
    }
    done += numbers;
  }
  return greatest_of({out, count});
}

}  // namespace hmr::detail::parquet_file
