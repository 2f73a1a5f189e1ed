// The hash of a key. It is the same on every device, equal for equal keys, and ignores padding.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <hmr/core/byte_scan.hpp>
#include <hmr/core/record.hpp>

namespace hmr::detail {

// The fractional parts of pi and of the golden ratio: dense bits with no pattern.
inline constexpr std::uint64_t kHashSeed = 0x243f6a8885a308d3;
inline constexpr std::uint64_t kHashFactor = 0x9e3779b97f4a7c15;

// Both halves of a 128-bit product, so that every input bit reaches every output bit.
HMR_PORTABLE inline std::uint64_t fold_product(std::uint64_t a, std::uint64_t b) {
#ifdef __CUDA_ARCH__
  return a * b ^ __umul64hi(a, b);
#else
  const auto product = __extension__ static_cast<unsigned __int128>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
#endif
}

HMR_PORTABLE inline std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  return fold_product(hash ^ word, kHashFactor);
}

HMR_PORTABLE inline std::uint64_t mix(std::uint64_t hash, WordPair words) {
  return mix(mix(hash, words.low), words.high);
}

// Text of up to this many bytes fits in two words together with its length.
inline constexpr std::size_t kShortText = 15;

HMR_PORTABLE inline WordPair pack_short_text(const char* text, std::size_t size) {
  WordPair words = load_short(text, size);
  words.high |= std::uint64_t{size} << 56;
  return words;
}

HMR_PORTABLE inline std::uint64_t hash_text(std::uint64_t hash, const char* text,
                                            std::size_t size) {
  for (; size > kShortText; text += 16, size -= 16) hash = mix(hash, load_short(text, 16));
  return mix(hash, pack_short_text(text, size));
}

// As keys, 0.0 and -0.0 are one value and so are all NaNs.
template <Scalar T>
HMR_PORTABLE std::uint64_t canonical_bits(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (is_nan(value)) return UINT64_MAX;
    return value == 0 ? 0 : std::bit_cast<std::uint64_t>(static_cast<double>(value));
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

template <class T>
HMR_PORTABLE std::uint64_t hash_key(const T& key, std::uint64_t hash = kHashSeed) {
  if constexpr (Scalar<T> && !std::is_floating_point_v<T> && sizeof(T) > sizeof(std::uint64_t)) {
    return mix(hash, std::bit_cast<WordPair>(key));
  } else if constexpr (Scalar<T>) {
    return mix(hash, canonical_bits(key));
  } else if constexpr (Hooked<T>) {
    return detail::hash_key(Serializer<T>::save(key), hash);
  } else if constexpr (Textual<T>) {
    return hash_text(hash, key.data(), key.size());
  } else if constexpr (Unordered<T>) {
    std::uint64_t sum = 0;
    for (const auto& element : key) sum += detail::hash_key(element);
    return mix(mix(hash, sum), key.size());
  } else if constexpr (Run<T> || Container<T> || Array<T>) {
    std::uint64_t count = 0;
    for (const auto& element : key) {
      hash = detail::hash_key(element, hash);
      ++count;
    }
    return mix(hash, count);
  } else if constexpr (Optional<T>) {
    for_each_index<kAlternatives<T>>([&](auto index) {
      const auto* held = detail::alternative<decltype(index)::value>(key);
      hash = held != nullptr ? detail::hash_key(*held, mix(hash, 1)) : mix(hash, 0);
    });
    return hash;
  } else {
    detail::for_each(detail::key_fields_of(key),
                     [&](const auto& field) { hash = detail::hash_key(field, hash); });
    return hash;
  }
}

}  // namespace hmr::detail
