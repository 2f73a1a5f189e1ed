#include "operators/group/group_writer.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "data/key_hash.hpp"
#include "data/key_index.hpp"
#include "data/sort_rows.hpp"

namespace hmr::detail {
namespace {

// The number that each side's index has for a key, or KeyIndex::kAbsent.
using KeyNumbers = std::array<std::uint32_t, 2>;

// Returns a row that has the key, as its side and its row there.
RowRef row_with_key(std::span<const KeyIndex> sides, KeyNumbers key) {
  const std::uint32_t side = key[0] != KeyIndex::kAbsent ? 0 : 1;
  return {side, sides[side].rows_of(key[side]).front().row};
}

std::vector<KeyNumbers> match_keys(std::span<const KeyIndex> sides) {
  const KeyIndex& left = sides.front();
  std::vector<KeyNumbers> keys(left.keys());
  for (std::uint32_t key = 0; key < left.keys(); ++key) keys[key] = {key, KeyIndex::kAbsent};
  if (sides.size() == 1) return keys;

  const KeyIndex& right = sides.back();
  const std::vector<std::uint32_t> found = left.find(right.batch());
  for (std::uint32_t key = 0; key < right.keys(); ++key) {
    const std::uint32_t partner = found[right.rows_of(key).front().row];
    (partner != KeyIndex::kAbsent ? keys[partner] : keys.emplace_back(KeyNumbers{partner}))[1] =
        key;
  }
  return keys;
}

// The buckets are ranges of this order, so the order of the groups does not depend on their number.
void sort_by_hash(std::vector<KeyNumbers>& keys, std::span<const KeyIndex> sides,
                  const Keying& keying) {
  std::vector<std::vector<std::uint64_t>> hashes;
  hashes.reserve(sides.size());
  for (const KeyIndex& side : sides) {
    hashes.push_back(prefixes_of(side.batch(), hash_ordering(keying)));
  }
  // Groups observe their inputs' order, so keys with equal hashes have fixed numbers.
  std::vector<std::pair<std::uint64_t, KeyNumbers>> hashed;
  hashed.reserve(keys.size());
  for (const KeyNumbers key : keys) {
    const auto [side, row] = row_with_key(sides, key);
    hashed.emplace_back(hashes[side][row], key);
  }
  std::ranges::sort(hashed);
  std::ranges::transform(hashed, keys.begin(), [](const auto& each) { return each.second; });
}

Batch pack_groups(Schema result, const GroupSpec& spec, std::span<const KeyIndex> sides,
                  std::span<const KeyNumbers> keys) {
  std::vector<RowRef> key_rows(keys.size());
  std::ranges::transform(keys, key_rows.begin(),
                         [&](KeyNumbers key) { return row_with_key(sides, key); });
  std::vector<Batch> inputs;
  std::vector<Batch> packed;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    std::vector<std::span<const RowRef>> groups(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (keys[i][side] != KeyIndex::kAbsent) groups[i] = sides[side].rows_of(keys[i][side]);
    }
    inputs.push_back(sides[side].batch());
    packed.push_back(pack_rows(inputs.back(), spec.keying.columns + spec.order_columns, groups));
  }

  const std::vector<RowRef> in_order = rows_between(0, keys.size());
  std::vector<Selection> parts{{inputs, key_rows, 0, spec.keying.columns}};
  for (const Batch& values : packed) parts.push_back({{&values, 1}, in_order, 0, 1});
  return side_by_side(result, parts);
}

}  // namespace

void emit_groups(const OperatorContext& context, const GroupSpec& spec, std::vector<Batch> sides,
                 const EmitBatch& emit) {
  std::vector<KeyIndex> indexes;
  indexes.reserve(sides.size());
  std::uint64_t row_bytes = 0;
  for (Batch& batch : sides) {
    if (spec.order) batch = select_rows(batch, sort_rows(batch, *spec.order));
    row_bytes = std::max(row_bytes, row_bytes_of(batch));
    indexes.emplace_back(std::move(batch), spec.keying);
  }
  std::vector<KeyNumbers> keys = match_keys(indexes);
  if (context.order_is_observed) sort_by_hash(keys, indexes, spec.keying);

  const std::size_t most_rows = rows_per_piece(row_bytes);
  std::size_t rows = 0;
  auto first = keys.begin();
  for (auto key = keys.begin(); key != keys.end(); ++key) {
    for (std::size_t side = 0; side < indexes.size(); ++side) {
      if ((*key)[side] != KeyIndex::kAbsent) rows += indexes[side].rows_of((*key)[side]).size();
    }
    if (rows < most_rows && key + 1 != keys.end()) continue;
    emit(pack_groups(context.result, spec, indexes, {first, key + 1}));
    first = key + 1;
    rows = 0;
  }
}

}  // namespace hmr::detail
