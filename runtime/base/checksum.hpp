#pragma once

#include <cstdint>
#include <string_view>

namespace hmr::detail {

// The checksum is XXH3, which is the same in every version and on every host.
std::uint64_t checksum_of(std::string_view bytes, std::uint64_t seed = 0);

inline std::uint64_t checksum_of(std::uint64_t word, std::uint64_t seed) {
  return checksum_of({reinterpret_cast<const char*>(&word), sizeof(word)}, seed);
}

}  // namespace hmr::detail
