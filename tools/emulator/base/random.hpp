// The source of every order and every byte of garbage: SplitMix64, so a seed means the same with
// any standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace hmr::emulator {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += kGoldenRatio;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  // For counts under 2^32.
  std::size_t below(std::size_t count) { return ((next() >> 32) * count) >> 32; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  // From 1 to 2^bits, with each magnitude as likely as the next: short runs find races, and long
  // ones get the work done.
  int magnitude(int bits) {
    const std::uint64_t draw = next();
    const std::uint64_t limit = std::uint64_t{1} << (((draw >> 32) * (bits + 1)) >> 32);
    return static_cast<int>(draw & (limit - 1)) + 1;
  }

  // No byte is zero.
  void fill_with_garbage(std::span<std::byte> bytes) {
    std::uint64_t counter = next();
    std::size_t at = 0;
    for (; at + sizeof counter <= bytes.size(); at += sizeof counter) {
      const std::uint64_t word = (counter += kGoldenRatio) | 0x0101010101010101;
      std::memcpy(&bytes[at], &word, sizeof word);
    }
    for (; at < bytes.size(); ++at) bytes[at] = static_cast<std::byte>((counter >>= 8) | 1);
  }

 private:
  static constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  std::uint64_t state_;
};

}  // namespace hmr::emulator
