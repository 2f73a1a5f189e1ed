// The tag of a hash table's slot. A small key is packed into it whole, so that one load finds and
// compares it. Any other key is represented by its hash.
#pragma once

#include <cstdint>
#include <tuple>

#include <hmr/core/hash.hpp>

namespace hmr::detail {

// The tag of an empty slot is zero.
inline constexpr std::uint64_t kTagIsFull = std::uint64_t{1} << 63;
inline constexpr std::uint64_t kTagIsKey = std::uint64_t{1} << 62;
inline constexpr std::uint64_t kTagIsOpen = 1;  // clear while one thread has locked the slot
inline constexpr unsigned kTagKeyBits = 60;

// Appends `Bits` bits to `packed`, and returns whether they tell this key from every other. That
// depends on the value: most 64-bit integers and most words are short enough.
template <unsigned Bits, class T>
__device__ bool pack_key(const T& key, std::uint64_t& packed) {
  if constexpr (Bits == 0 || std::is_floating_point_v<T> ||
                (Scalar<T> && sizeof(T) > sizeof(packed))) {
    return false;
  } else if constexpr (std::is_enum_v<T>) {
    return detail::pack_key<Bits>(static_cast<std::underlying_type_t<T>>(key), packed);
  } else if constexpr (Scalar<T>) {
    constexpr std::uint64_t kBias = std::is_signed_v<T> ? std::uint64_t{1} << (Bits - 1) : 0;
    const std::uint64_t biased = static_cast<std::uint64_t>(key) + kBias;
    packed = packed << Bits | biased;
    return 8 * sizeof(T) <= Bits || biased >> Bits == 0;
  } else if constexpr (Textual<T>) {
    if (key.size() > (Bits - 1) / 8) return false;
    std::uint64_t bytes = 1;  // this bit marks the length
    for (std::size_t i = 0; i < key.size(); ++i) {
      bytes = bytes << 8 | static_cast<unsigned char>(key[i]);
    }
    packed = packed << Bits | bytes;
    return true;
  } else if constexpr (Run<T> || Array<T> || Optional<T>) {
    return false;
  } else {
    return detail::apply_to(
        [&](const auto&... fields) {
          constexpr unsigned kShare = Bits / (sizeof...(fields) + (sizeof...(fields) == 0));
          return (detail::pack_key<kShare>(fields, packed) && ...);
        },
        detail::key_fields_of(key));
  }
}

// Tests clear bits of `hash_mask`, to make keys collide.
template <class K>
__device__ std::uint64_t tag_of(const K& key, std::uint64_t hash_mask) {
  std::uint64_t packed = 0;
  if (detail::pack_key<kTagKeyBits>(key, packed)) {
    return packed << 1 | kTagIsKey | kTagIsFull | kTagIsOpen;
  }
  return (hash_key(key) & hash_mask & ~kTagIsKey) | kTagIsFull | kTagIsOpen;
}

// Returns the key's whole hash. A tag that is not the key itself has the bits that matter, unless a
// test has cleared some.
template <class K>
__device__ std::uint64_t hash_of(const K& key, std::uint64_t tag, std::uint64_t hash_mask) {
  return (tag & kTagIsKey) != 0 || hash_mask != UINT64_MAX ? hash_key(key) : tag;
}

}  // namespace hmr::detail
