// Brings each key's rows together, and packs their values into one cell.
#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "data/key_index.hpp"
#include "data/sort_rows.hpp"
#include "memory/large_group.hpp"
#include "net/collectives.hpp"
#include "operators/arrange.hpp"
#include "operators/group/report_hot_key.hpp"

namespace hmr::detail {
namespace {

// One input's part in the groups that are being put into a piece.
struct GroupedSide {
  KeyIndex index;
  std::size_t first_value_column;
  std::vector<std::span<const RowRef>> lists{};
};

class GroupWriter {
 public:
  GroupWriter(const OperatorPhases& all, const Grouping& how, std::vector<GroupedSide>& sides,
              const OperatorPhases::Keep& keep)
      : result_(all.result), key_columns_(how.keying.columns), sides_(sides), keep_(keep) {}

  // By side, the number that it has for the key.
  void add(std::array<std::uint32_t, 2> keys) {
    const std::uint32_t named_by = keys[0] != KeyIndex::kAbsent ? 0 : 1;
    keys_.push_back({named_by, sides_[named_by].index.rows_of(keys[named_by]).front().row});
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      auto& list = sides_[i].lists.emplace_back();
      if (keys[i] != KeyIndex::kAbsent) list = sides_[i].index.rows_of(keys[i]);
      rows_ += list.size();
    }
    if (rows_ >= OperatorPhases::rows_per_piece(row_bytes_of(sides_[named_by].index.batch())))
      flush();
  }

  void flush() {
    std::vector<Batch> inputs;
    std::vector<Batch> packed;
    for (GroupedSide& side : sides_) {
      inputs.push_back(side.index.batch());
      packed.push_back(
          pack_rows(inputs.back(), side.first_value_column, std::exchange(side.lists, {})));
    }
    const std::vector<RowRef> in_order = rows_between(0, keys_.size());
    std::vector<Selection> parts{{inputs, keys_, 0, key_columns_}};
    for (const Batch& values : packed) parts.push_back({{&values, 1}, in_order, 0, 1});
    keep_(side_by_side(result_, parts));
    keys_.clear();
    rows_ = 0;
  }

 private:
  Schema result_;
  std::size_t key_columns_;
  std::vector<GroupedSide>& sides_;
  const OperatorPhases::Keep& keep_;
  std::vector<RowRef> keys_;
  std::size_t rows_ = 0;
};

GroupedSide side_of(Batch batch, const Grouping& how) {
  if (how.order) batch = select_rows(batch.schema(), {&batch, 1}, sort_rows(batch, *how.order));
  return {KeyIndex(std::move(batch), how.keying), how.keying.columns + how.order_columns};
}

// Each key's number on either side.
std::vector<std::array<std::uint32_t, 2>> match_keys(const std::vector<GroupedSide>& sides) {
  const KeyIndex& left = sides.front().index;
  std::vector<std::array<std::uint32_t, 2>> keys(left.keys());
  for (std::uint32_t key = 0; key < left.keys(); ++key) keys[key] = {key, KeyIndex::kAbsent};
  if (sides.size() == 1) return keys;
  const KeyIndex& right = sides.back().index;
  const std::vector<std::uint32_t> found = left.find(right.batch());
  for (std::uint32_t key = 0; key < right.keys(); ++key) {
    const std::uint32_t partner = found[right.rows_of(key).front().row];
    (partner != KeyIndex::kAbsent ? keys[partner]
                                  : keys.emplace_back(std::array{partner, key}))[1] = key;
  }
  return keys;
}

// As the buckets are, so that their number has no part in the order of the groups.
void order_by_hash(std::vector<std::array<std::uint32_t, 2>>& keys,
                   const std::vector<GroupedSide>& sides, const Keying& keying) {
  std::vector<std::vector<std::uint64_t>> hashes;
  hashes.reserve(sides.size());
  for (const GroupedSide& side : sides) hashes.push_back(hashes_of(side.index.batch(), keying));
  std::vector<std::pair<std::uint64_t, std::array<std::uint32_t, 2>>> hashed;
  hashed.reserve(keys.size());
  for (const auto key : keys) {
    const std::size_t side = key[0] != KeyIndex::kAbsent ? 0 : 1;
    hashed.emplace_back(hashes[side][sides[side].index.rows_of(key[side]).front().row], key);
  }
  std::ranges::sort(hashed, {}, [](const auto& each) { return each.first; });
  std::ranges::transform(hashed, keys.begin(), [](const auto& each) { return each.second; });
}

class Grouper {
 public:
  Grouper(const OperatorPhases& all, const Grouping& how)
      : all_(all), how_(how), room_(all.engine.partitioner()) {}

  void group(std::vector<SpillableBatches> sides, const OperatorPhases::Keep& keep) {
    const std::size_t count = sides.size();
    room_.part_keys(std::move(sides), count, how_.keying,
                    [&](std::vector<SpillableBatches>& piles, bool is_one_key) {
                      is_one_key ? write_large(piles, keep) : write_small(piles, keep);
                    });
  }

  // Collective.
  void anchor(MaterializedDataset& groups) const {
    groups.is_anchored = std::ranges::max(all_gather(all_.engine.channel(), large_->size())) != 0;
    groups.anchor = large_;
  }

 private:
  void write_small(std::vector<SpillableBatches>& piles, const OperatorPhases::Keep& keep) const {
    std::vector<GroupedSide> sides;
    sides.reserve(piles.size());
    for (SpillableBatches& pile : piles) sides.push_back(side_of(pile.take_all(), how_));
    auto keys = match_keys(sides);
    if (all_.order_is_observed) order_by_hash(keys, sides, how_.keying);
    GroupWriter out(all_, how_, sides, keep);
    for (const auto key : keys) out.add(key);
    out.flush();
  }

  void write_large(std::vector<SpillableBatches>& piles, const OperatorPhases::Keep& keep) {
    const Batch key = std::ranges::max_element(piles, {}, &SpillableBatches::rows)
                          ->rows_at(std::array<std::uint64_t, 1>{0});
    const std::vector<RowRef> first = rows_between(0, 1);
    std::vector<Selection> parts{{{&key, 1}, first, 0, how_.keying.columns}};
    std::array<Batch, 2> cells;
    for (std::size_t i = 0; i < piles.size(); ++i) {
      cells[i] = pack_on_disk(std::move(piles[i]));
      parts.push_back({{&cells[i], 1}, first, 0, 1});
    }
    keep(side_by_side(all_.result, parts));
  }

  Batch pack_on_disk(SpillableBatches pile) {
    const std::size_t skipped = how_.keying.columns + how_.order_columns;
    const Schema values{pile.schema().columns + skipped, pile.schema().size - skipped};
    std::vector<std::uint64_t> bytes(values.size);
    if (std::ranges::any_of(columns_of(values), &ColumnType::is_variable)) {
      pile.for_each(0, [&](const Batch& batch, std::uint64_t /*first_row*/) {
        for (std::size_t i = 0; i < values.size; ++i) {
          bytes[i] += value_bytes_of(batch, skipped + i);
        }
      });
    }
    std::unique_lock lock(mutex_);
    LargeGroup& group = large_->emplace_back(room_.buffer_manager(), values, pile.rows(), bytes);
    lock.unlock();
    if (how_.order) {
      room_.sort(std::move(pile), *how_.order,
                 [&](const Batch& batch, std::span<const RowRef> rows) {
                   group.add(select_rows(values, {&batch, 1}, rows));
                 });
    } else {
      pile.for_each(room_.passing_load(),
                    [&](const Batch& batch, std::uint64_t /*first_row*/) { group.add(batch); });
    }
    return group.finish();
  }

  const OperatorPhases& all_;
  const Grouping& how_;
  ExternalPartitioner room_;
  std::mutex mutex_;
  std::shared_ptr<std::deque<LargeGroup>> large_ = std::make_shared<std::deque<LargeGroup>>();
};

}  // namespace

std::shared_ptr<MaterializedDataset> group(const OperatorPhases& all, const Grouping& how,
                                           StoredPtr input, StoredPtr other) {
  look_for_hot_key(all, how.keying, *input);
  const std::size_t buckets = all.buckets_for(*input, other.get());
  std::vector<Dealt> dealt;
  dealt.push_back(all.deal_by_key(std::move(input), how.keying, buckets));
  if (other) dealt.push_back(all.deal_by_key(std::move(other), how.keying, buckets));

  Grouper grouper(all, how);
  auto groups = all.make(bucket_runs(buckets, all.engine.size()),
                         [&](std::uint64_t bucket, const OperatorPhases::Keep& keep) {
                           std::vector<SpillableBatches> sides;
                           sides.reserve(dealt.size());
                           for (const Dealt& each : dealt) sides.push_back(each.take(bucket));
                           grouper.group(std::move(sides), keep);
                         });
  grouper.anchor(*groups);
  return groups;
}

}  // namespace hmr::detail
