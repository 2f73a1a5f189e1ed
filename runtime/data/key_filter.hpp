// The values that one column of a join's keys has on one side, so that a scan of the other side can
// drop the rows that will find no match. It may pass other values too. Integers that lie close
// together are kept as a bitmap, and anything else as a Bloom filter.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <hmr/abi/bitmap.hpp>

#include "base/arithmetic.hpp"
#include "data/batch.hpp"
#include "data/ordinal.hpp"

namespace hmr::detail {

class KeyFilter {
 public:
  // Whether it can hold the values of a column: integers or text.
  static bool takes(ColumnType type);
  // The range of a column's ordinals. It is empty for text.
  static OrdinalRange range_of(const Batch& batch, std::size_t column);

  // An empty filter for up to `keys` values in `range`.
  KeyFilter(std::uint64_t keys, OrdinalRange range);

  void add(const Batch& batch, std::size_t column);
  // The union of two filters that were made alike is the union of these bits.
  [[nodiscard]] std::span<std::uint64_t> bits() { return words_; }

  [[nodiscard]] std::uint64_t keys() const { return keys_; }
  [[nodiscard]] OrdinalRange range() const { return range_; }
  [[nodiscard]] bool is_exact() const { return is_exact_; }

  // Calls `visit(may_contain)`, with a function of an ordinal that has no branch.
  template <class Visit>
  void with_test(const Visit& visit) const {
    const std::uint64_t* const words = words_.data();
    if (!is_exact_) {
      return visit([words, last = words_.size() - 1](std::int64_t ordinal) {
        return has_hash(words, last, scrambled(ordinal));
      });
    }
    // The bit after the range is never set.
    visit([words, range = range_](std::int64_t ordinal) {
      return has_bit(words, std::min(range.offset_of(ordinal), range.extent() + 1));
    });
  }

  [[nodiscard]] bool may_contain(std::string_view text) const;

 private:
  // All the bits of a value lie in one word, so a test takes one load.
  static std::uint64_t mask_of(std::uint64_t hash) {
    constexpr std::uint64_t kOne = 1;
    return kOne << (hash >> 58) | kOne << (hash >> 52 & 63) | kOne << (hash >> 46 & 63);
  }
  static bool has_hash(const std::uint64_t* words, std::size_t last, std::uint64_t hash) {
    return (~words[hash & last] & mask_of(hash)) == 0;
  }

  std::uint64_t keys_;
  OrdinalRange range_;
  bool is_exact_;
  std::vector<std::uint64_t> words_;
};

}  // namespace hmr::detail
