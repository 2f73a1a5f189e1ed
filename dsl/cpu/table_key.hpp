// The form in which the aggregation table holds a key. A TableKey is made from a record's key and
// may point into it, until `keep` copies the bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <hmr/core/compare.hpp>
#include <hmr/core/hash.hpp>
#include <hmr/core/wire.hpp>
#include <hmr/cpu/arena.hpp>

namespace hmr::detail {

// hmrc looks for the instantiations of this template, to check K against its own ==.
template <class K>
class TableKey {
 public:
  static constexpr bool kMayStandAlone =
      !kHasViews<K> && !contents_of<K>().containers && std::is_copy_assignable_v<K>;

  TableKey() : key_(blank<K>()) {}
  explicit TableKey(const K& key) : key_(detail::copy_of(key)) {}

  [[nodiscard]] std::uint64_t hash(std::uint64_t seed = kHashSeed) const {
    return detail::hash_key(key_, seed);
  }
  [[nodiscard]] bool stands_alone() const { return kMayStandAlone; }
  [[nodiscard]] const K& get() const { return key_; }
  void keep(Arena& arena) { keep_views(key_, arena); }
  bool operator==(const TableKey& other) const { return detail::equal_keys(key_, other.key_); }

 private:
  K key_;
};

// Short text lies in the table itself, so that comparing it touches no other memory.
template <Textual K>
class TableKey<K> {
 public:
  static constexpr bool kMayStandAlone = true;

  TableKey() = default;
  explicit TableKey(const K& key)
      : words_(key.size() <= kShortText ? pack_short_text(key.data(), key.size())
                                        : pointing_at(key.data(), key.size())) {}

  [[nodiscard]] std::uint64_t hash(std::uint64_t seed = kHashSeed) const {
    return stands_alone() ? mix(seed, words_) : hash_of_long(long_text(), seed);
  }
  [[nodiscard]] bool stands_alone() const { return (words_.high & kLong) == 0; }
  [[nodiscard]] Str get() const {
    if (!stands_alone()) return long_text();
    return {reinterpret_cast<const char*>(&words_), words_.high >> 56};
  }

  void keep(Arena& arena) {
    if (stands_alone()) return;
    const Str text = long_text();
    words_ = pointing_at(arena.copy(text.data(), text.size(), 1), text.size());
  }

  bool operator==(const TableKey& other) const {
    if (words_.high != other.words_.high) return false;
    return words_.low == other.words_.low || (!stands_alone() && long_text() == other.long_text());
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::uint64_t kLong = std::uint64_t{1} << 63;

  static WordPair pointing_at(const void* data, std::size_t size) {
    return {reinterpret_cast<std::uintptr_t>(data), size | kLong};
  }
  __attribute__((noinline)) static std::uint64_t hash_of_long(Str text, std::uint64_t seed) {
    return hash_key(text, seed);
  }
  [[nodiscard]] Str long_text() const {
    return {std::bit_cast<const char*>(words_.low), words_.high & ~kLong};
  }

  WordPair words_{0, 0};
};

// Whether K is a pair, a tuple or a struct that is compared by all its fields, some of which are or
// hold text.
template <class K>
constexpr bool has_text_fields() {
  if constexpr ((kIsA<K, std::pair> || kIsA<K, std::tuple> || HasFieldList<K>) && !Hooked<K> &&
                !requires(const K& key) { key.hmr_key_fields(); }) {
    bool has_text = false;
    bool has_array = false;
    for_each_part_type<K>([&]<class Part>(std::type_identity<Part>) {
      has_text |= Textual<Part> || has_text_fields<Part>();
      has_array |= std::is_array_v<Part>;
    });
    return has_text && !has_array;
  } else {
    return false;
  }
}

// Such a key is held field by field, so that its short texts lie in the table too.
template <class K>
  requires(has_text_fields<K>())
class TableKey<K> {
  template <class... Parts>
  static std::tuple<TableKey<Parts>...> keys_of(const Fields<Parts...>& fields) {
    return detail::apply_to(
        [](const Parts&... each) { return std::tuple(TableKey<Parts>(each)...); }, fields);
  }
  using Keys = decltype(keys_of(std::declval<FieldsOf<K>>()));

 public:
  static constexpr bool kMayStandAlone = []<class... Parts>(std::tuple<Parts...>*) {
    return (Parts::kMayStandAlone && ...);
  }(static_cast<Keys*>(nullptr));

  TableKey() = default;
  explicit TableKey(const K& key) : keys_(keys_of(detail::fields_of(key))) {}

  [[nodiscard]] std::uint64_t hash(std::uint64_t seed = kHashSeed) const {
    detail::apply_to([&](const auto&... each) { ((seed = each.hash(seed)), ...); }, keys_);
    return seed;
  }
  [[nodiscard]] bool stands_alone() const {
    return detail::apply_to([](const auto&... each) { return (each.stands_alone() && ...); },
                            keys_);
  }
  // A tuple that has the same columns as a K.
  [[nodiscard]] auto get() const {
    return detail::apply_to(
        [](const auto&... each) { return std::tuple<decltype(each.get())...>(each.get()...); },
        keys_);
  }
  void keep(Arena& arena) {
    detail::apply_to([&](auto&... each) { (each.keep(arena), ...); }, keys_);
  }
  bool operator==(const TableKey& other) const { return keys_ == other.keys_; }

 private:
  Keys keys_;
};

}  // namespace hmr::detail
