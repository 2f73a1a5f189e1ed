#include "formats/parquet/snappy.hpp"

#include <array>
#include <cstdint>
#include <cstring>

#include "formats/parquet/page_bytes.hpp"

namespace hmr::detail::parquet_file {
namespace {

// A block is a run of elements. The two lowest bits of each one's first byte say whether it is a
// literal, or a copy of earlier output whose distance takes 1, 2 or 4 more bytes.
struct Copy {
  std::uint8_t length;
  std::uint16_t distance_from_tag;
  std::uint32_t distance_mask;
};

// The kinds of copy alternate at random, so a table tells them apart, and not a branch.
constexpr auto kCopies = [] {
  std::array<Copy, 256> copies{};
  for (unsigned tag = 0; tag < copies.size(); ++tag) {
    const unsigned kind = tag % 4;
    const unsigned bytes = kind == 3 ? 4 : kind;
    copies[tag] = {static_cast<std::uint8_t>(kind == 1 ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1),
                   static_cast<std::uint16_t>(kind == 1 ? tag >> 5 << 8 : 0),
                   static_cast<std::uint32_t>((std::uint64_t{1} << 8 * bytes) - 1)};
  }
  return copies;
}();

template <std::size_t Bytes>
void move_block(char* to, const char* from) {
  std::array<char, Bytes> block;
  std::memcpy(block.data(), from, Bytes);
  std::memcpy(to, block.data(), Bytes);
}

// Whether a literal of up to four bytes is followed by a copy of the rest of the previous 64-bit
// word, as it is in a column of sorted numbers. Writing such a word in pieces would make the next
// one wait until they have reached the cache.
bool is_next_word(const char* literal, std::size_t tag) {
  return load_unaligned<std::uint16_t>(literal + tag / 4 + 2) == (8 << 8 | (3 * 4 - tag) | 1);
}

// The source may overlap the copy, which then repeats it.
void repeat(char* to, std::size_t distance, std::size_t length) {
  if (distance >= 8) {
    for (std::size_t i = 0; i < length; i += 8) move_block<8>(to + i, to + i - distance);
  } else {
    for (std::size_t i = 0; i < length; ++i) to[i] = (to - distance)[i];
  }
}

}  // namespace

// Short elements are moved as whole blocks of 16 bytes, and may run past either end by less than
// the slack. That is found out once the loop has stopped.
bool decompress_snappy(std::string_view block, char* out, std::size_t size) {
  if (take_varint(block) != size) return false;
  const char* in = block.data();
  const char* const in_end = in + block.size();
  std::size_t done = 0;
  while (in < in_end && done < size) {
    std::size_t tag = static_cast<std::uint8_t>(*in);
    if (tag % 4 == 0) {
      std::size_t length = tag / 4 + 1;
      if (length <= 4 && is_next_word(in, tag) && done >= 8) {
        const std::uint64_t changed = (std::uint64_t{1} << 8 * length) - 1;
        const std::uint64_t word = (load_unaligned<std::uint64_t>(out + done - 8) & ~changed) |
                                   (load_unaligned<std::uint64_t>(in + 1) & changed);
        std::memcpy(out + done, &word, sizeof(word));
        in += length + 3;
        done += sizeof(word);
        continue;
      }
      ++in;
      if (length <= 16) [[likely]] {
        move_block<16>(out + done, in);
      } else {
        if (constexpr std::size_t kLongestInTag = 60; length > kLongestInTag) {
          const std::size_t length_bytes = length - kLongestInTag;
          length = (load_unaligned<std::uint32_t>(in) & UINT32_MAX >> 8 * (4 - length_bytes)) +
                   std::size_t{1};
          in += length_bytes;
        }
        if (in > in_end || length > static_cast<std::size_t>(in_end - in) || length > size - done)
          return false;
        std::memcpy(out + done, in, length);
      }
      in += length;
      done += length;
      // A copy nearly always follows, and a branch of its own predicts that.
      tag = static_cast<std::uint8_t>(*in);
      if (in >= in_end || done >= size || tag % 4 == 0) [[unlikely]]
        continue;
    }
    const Copy copy = kCopies[tag];
    const std::size_t distance = (load_unaligned<std::uint32_t>(in + 1) & copy.distance_mask) +
                                 std::size_t{copy.distance_from_tag};
    in += (std::size_t{1} << tag % 4) / 2 + 1;
    if (distance - 1 >= done) return false;
    if (copy.length <= 16 && distance >= copy.length) [[likely]] {
      move_block<16>(out + done, out + done - distance);
    } else {
      repeat(out + done, distance, copy.length);
    }
    done += copy.length;
  }
  return in == in_end && done == size;
}

}  // namespace hmr::detail::parquet_file
