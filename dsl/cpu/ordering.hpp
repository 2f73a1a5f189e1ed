// What the runtime's untyped sorts, groups and joins need to know of the keys in a batch.
#pragma once

#include <cstddef>
#include <cstdint>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/columns.hpp>
#include <hmr/core/compare.hpp>
#include <hmr/cpu/key_layout.hpp>
#include <hmr/cpu/table_key.hpp>

namespace hmr::detail {

// All text has one layout, and a view of it is the cheapest to read.
template <class K>
using ReadAs = std::conditional_t<Textual<K>, Str, K>;

// Whether ordering Ts calls an operator< that the user has declared. `Around` are the containers on
// the way to T, by which a recursive type is known.
template <class T, class... Around>
constexpr bool has_users_order() {
  if constexpr (std::is_const_v<T>) {
    return has_users_order<std::remove_const_t<T>, Around...>();
  } else if constexpr (Scalar<T> || Spelt<T> || Ticks<T> || Run<T> ||
                       (std::is_same_v<T, Around> || ...)) {
    return false;
  } else if constexpr (OrdersItself<T> || Hooked<T>) {
    return OrdersItself<T>;
  } else if constexpr (Container<T>) {
    return has_users_order<typename T::value_type, T, Around...>();
  } else if constexpr (Array<T>) {
    return has_users_order<typename ArrayShape<T>::Element, Around...>();
  } else {
    bool found = false;
    for_each_part_type<T>(
        [&]<class Part>(std::type_identity<Part>) { found |= has_users_order<Part, Around...>(); });
    return found;
  }
}

// For keys that lie from column `First` on.
template <class K, std::size_t First = 0>
struct KeyOrder {
  static ReadAs<K> key_at(const BatchView& batch, std::size_t row) {
    return read_row<ReadAs<K>>(batch.columns + First, row);
  }

  __attribute__((flatten)) static void prefixes(const void* /*key_function*/,
                                                const BatchView& batch, std::uint64_t* out) {
    for (std::size_t row = 0, rows = batch.rows; row < rows; ++row) {
      out[row] = order_prefix(key_at(batch, row));
    }
  }

  __attribute__((flatten)) static int compare(const BatchView& a, std::size_t a_row,
                                              const BatchView& b, std::size_t b_row) {
    return compare_keys<Comparing::kForOrder>(key_at(a, a_row), key_at(b, b_row));
  }

  static constexpr Ordering kOrdering{prefixes, kPrefixIsExact<K> ? nullptr : compare, nullptr,
                                      has_users_order<K>(),
                                      key_layout<Comparing::kForOrder, K>(First)};
};

// For keys of one word, which F computes faster than they could be stored and moved.
template <class T, class K, class F>
__attribute__((flatten)) void computed_prefixes(const void* key_function, const BatchView& batch,
                                                std::uint64_t* out) {
  const F& f = *static_cast<const F*>(key_function);
  for (std::size_t row = 0, rows = batch.rows; row < rows; ++row) {
    const T record = read_row<T>(batch.columns, row);
    out[row] = order_prefix<K>(f(record));
  }
}

// Whether equal keys have equal bytes in each of their columns.
template <class K>
constexpr bool is_bytewise() {
  if constexpr (Hooked<K> || Scalar<K> || Spelt<K> || Textual<K>) {
    return !Hooked<K> && !std::is_floating_point_v<K>;
  } else if constexpr (kIsA<K, std::pair> || kIsA<K, std::tuple> || HasFieldList<K>) {
    bool holds = !requires(const K& key) { key.hmr_key_fields(); };
    for_each_part_type<K>([&]<class Part>(std::type_identity<Part>) {
      holds &= is_bytewise<std::remove_const_t<Part>>();
    });
    return holds;
  } else {
    return false;
  }
}

// For keys in the first columns.
template <class K>
struct KeyIdentity {
  static_assert(sizeof(TableKey<K>) != 0);  // for hmrc to find

  static void words(const BatchView& batch, std::uint64_t* out) {
    KeyOrder<K>::prefixes(nullptr, batch, out);
  }

  __attribute__((flatten)) static bool equal(const BatchView& a, std::size_t a_row,
                                             const BatchView& b, std::size_t b_row) {
    const auto one = read_row<ReadAs<K>>(a.columns, a_row);
    const auto other = read_row<ReadAs<K>>(b.columns, b_row);
    if constexpr (std::is_same_v<ReadAs<K>, Str>) {
      return TableKey<Str>(one) == TableKey<Str>(other);  // without a call, if they are short
    } else {
      return equal_keys(one, other);
    }
  }

  __attribute__((flatten)) static void hashes(const BatchView& batch, std::uint64_t* out) {
    for (std::size_t row = 0, rows = batch.rows; row < rows; ++row) {
      out[row] = hash_key(read_row<ReadAs<K>>(batch.columns, row));
    }
  }

  static constexpr Keying kKeying = [] {
    constexpr KeyLayout kLayout = key_layout<Comparing::kForEquality, K>();
    if constexpr (kPrefixIsExact<K>) {
      return Keying{kColumnCount<K>,  words,  nullptr, hashes, KeyOrder<K>::compare,
                    is_bytewise<K>(), kLayout};
    } else {
      return Keying{kColumnCount<K>, hashes, equal, hashes, nullptr, is_bytewise<K>(), kLayout};
    }
  }();
};

}  // namespace hmr::detail
