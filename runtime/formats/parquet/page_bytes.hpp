// What the decoders of Parquet's footer and pages share to take their bytes apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/buffer.hpp"
#include "formats/binary_numbers.hpp"

namespace hmr::detail::parquet_file {

// The caller adds the file's name and the place in it.
struct Damaged : std::runtime_error {
  explicit Damaged(const std::string& what) : std::runtime_error(what + " is damaged") {}
};

// Every page is followed by this many readable bytes, and every output by as many writable ones, so
// that decoders can move whole words.
inline constexpr std::size_t kSlack = 64;

// A buffer that is followed by kSlack zeros.
inline Buffer with_slack(std::size_t size) {
  const Buffer whole(size + kSlack);
  std::memset(whole.data() + size, 0, kSlack);
  return whole.slice(0, size);
}

inline Buffer copy_with_slack(std::string_view bytes) {
  const Buffer copy = with_slack(bytes.size());
  bytes.copy(copy.chars(), bytes.size());
  return copy;
}

// Both cut their result off the front of `rest`. `subject` names those bytes in an error.
inline std::string_view take_bytes(std::string_view& rest, std::uint64_t size,
                                   const char* subject = "a page") {
  if (size > rest.size()) throw Damaged(subject);
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

inline std::uint64_t take_varint(std::string_view& rest, const char* subject = "a page") {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::uint64_t next = static_cast<std::uint8_t>(take_bytes(rest, 1, subject).front());
    number |= (next & 0x7f) << shift;
    if (next < 0x80) return number;
  }
  throw Damaged(subject);
}

// Loads a decimal of 1 to 16 bytes from a page, which has its most significant byte first.
inline Int128 load_big_endian(const char* from, std::size_t bytes) {
  const auto first =
      static_cast<std::int64_t>(__builtin_bswap64(load_unaligned<std::uint64_t>(from)));
  if (bytes <= kWord) return first >> 8 * (kWord - bytes);
  return Int128{first >> 8 * (2 * kWord - bytes)} << 64 |
         __builtin_bswap64(load_unaligned<std::uint64_t>(from + bytes - kWord));
}

}  // namespace hmr::detail::parquet_file
