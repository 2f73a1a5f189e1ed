// Describes a key's columns to the runtime's untyped GPU kernels, which must then hash and compare
// them as <hmr/core/hash.hpp> and <hmr/core/compare.hpp> do.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/columns.hpp>
#include <hmr/core/compare.hpp>

namespace hmr::detail {

// Writes a part for each column of K. Returns false if K has an order or an equality of its own, or
// holds anything but numbers, text, arrays of numbers and optionals.
template <Comparing Purpose, class K>
constexpr bool list_key_parts(KeyPart*& out, bool is_descending) {
  const auto add = [&](KeyPart::Form form) {
    *out++ = {form, is_descending};
    return true;
  };
  if constexpr (Hooked<K>) {  // NOLINT(bugprone-branch-clone): a serializer comes before any form
    return false;
  } else if constexpr (Scalar<K>) {
    return sizeof(K) <= sizeof(std::uint64_t) && add(KeyPart::kScalar);
  } else if constexpr (Spelt<K>) {
    return add(sizeof(K) <= sizeof(std::uint64_t) ? KeyPart::kScalar : KeyPart::kWideDecimal);
  } else if constexpr (Textual<K>) {
    return add(KeyPart::kText);
  } else if constexpr (Run<K> && !Unordered<K>) {
    return sizeof(typename K::value_type) <= sizeof(std::uint64_t) && add(KeyPart::kSequence);
  } else if constexpr (ScalarArray<K>) {
    return sizeof(typename ArrayShape<K>::Element) <= sizeof(std::uint64_t) &&
           add(KeyPart::kSequence);
  } else if constexpr (Container<K> || Array<K> || kIsA<K, std::variant> || requires(const K& key) {
                         key.hmr_key_fields();
                       } || (Purpose == Comparing::kForOrder && OrdersItself<K> && !Ticks<K>)) {
    return false;
  } else {
    bool holds = !Optional<K> || add(KeyPart::kScalar);
    for_each_part_type<K>([&]<class Part>(std::type_identity<Part>) {
      holds = holds && list_key_parts<Purpose, std::remove_const_t<Part>>(
                           out, is_descending != kIsA<K, Descending>);
    });
    return holds;
  }
}

template <Comparing Purpose, class K>
struct KeyParts {
  std::array<KeyPart, kColumnCount<K> + 1> parts{};
  bool is_whole = false;

  constexpr KeyParts() {
    KeyPart* out = parts.data();
    if constexpr (!kInAnalysis) is_whole = list_key_parts<Purpose, K>(out, false);
  }
};

template <Comparing Purpose, class K>
inline constexpr KeyParts<Purpose, K> kKeyParts{};  // NOLINT(*-c-style-cast): a false alarm

template <Comparing Purpose, class K>
constexpr KeyLayout key_layout(std::size_t first_column = 0) {
  const auto& [parts, is_whole] = kKeyParts<Purpose, K>;
  return {is_whole ? parts.data() : nullptr, first_column, kColumnCount<K>};
}

}  // namespace hmr::detail
