#include "data/key_filter.hpp"

#include <algorithm>
#include <bit>

#include "base/checksum.hpp"

namespace hmr::detail {
namespace {

// With at least this many bits for each key, a Bloom filter passes under 2% of other values.
constexpr std::uint64_t kBloomBitsPerKey = 12;

// A bitmap is exact and is read in the order of the keys, so it is worth several times the memory.
bool suits_bitmap(std::uint64_t keys, OrdinalRange range) {
  constexpr std::uint64_t kCachedBits = std::uint64_t{1} << 23;
  return !range.is_empty() && range.extent() < std::max(kCachedBits, 16 * kBloomBitsPerKey * keys);
}

template <class Visit>
void for_each_ordinal(const Batch& batch, std::size_t column, const Visit& visit) {
  with_ordinal_type(batch.schema().columns[column], [&]<class T>(T /*zero*/) {
    for (const T value :
         std::span(reinterpret_cast<const T*>(batch.values(column)), batch.rows())) {
      visit(ordinal_of(value));
    }
  });
}

}  // namespace

bool KeyFilter::takes(ColumnType type) {
  return type.kind == ElementKind::kChar ? type.is_variable()
                                         : has_ordinals(type) && type.kind != ElementKind::kFloat;
}

OrdinalRange KeyFilter::range_of(const Batch& batch, std::size_t column) {
  OrdinalRange range;
  if (batch.schema().columns[column].is_variable()) return range;
  for_each_ordinal(batch, column, [&](std::int64_t ordinal) { range.cover({ordinal, ordinal}); });
  return range;
}

KeyFilter::KeyFilter(std::uint64_t keys, OrdinalRange range)
    : keys_(keys),
      range_(range),
      is_exact_(suits_bitmap(keys, range)),
      words_(is_exact_ ? range.extent() / 64 + 2
                       : std::bit_ceil(keys * kBloomBitsPerKey / 64 + 1)) {}

void KeyFilter::add(const Batch& batch, std::size_t column) {
  const auto add_hash = [&](std::uint64_t hash) {
    words_[hash & (words_.size() - 1)] |= mask_of(hash);
  };
  if (batch.schema().columns[column].is_variable()) {
    const auto* const text = reinterpret_cast<const char*>(batch.values(column));
    const std::uint64_t* const offsets = batch.offsets(column);
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      add_hash(checksum_of({text + offsets[row], text + offsets[row + 1]}));
    }
  } else if (is_exact_) {
    for_each_ordinal(batch, column, [&](std::int64_t ordinal) {
      const std::uint64_t bit = range_.offset_of(ordinal);
      words_[bit / kWordBits] |= bit_of(bit);
    });
  } else {
    for_each_ordinal(batch, column, [&](std::int64_t ordinal) { add_hash(scrambled(ordinal)); });
  }
}

bool KeyFilter::may_contain(std::string_view text) const {
  return has_hash(words_.data(), words_.size() - 1, checksum_of(text));
}

}  // namespace hmr::detail
