#include "operators/join/hash_join.hpp"

#include <algorithm>
#include <array>

namespace hmr::detail {
namespace {

// Makes the column that says which values of a std::optional are present.
Batch presence_flags(std::span<const RowRef> rows, std::uint32_t absent_batch) {
  static constexpr ColumnType kFlag{ElementKind::kBool, 1, 1};
  Batch flags({&kFlag, 1}, rows.size(), std::array<std::uint64_t, 1>{}, false);
  std::ranges::transform(rows, reinterpret_cast<bool*>(flags.values(0)),
                         [&](RowRef ref) { return ref.batch != absent_batch; });
  return flags;
}

std::size_t rows_per_result(const Batch& build, const Batch& probe) {
  return rows_per_piece(row_bytes_of(build) + row_bytes_of(probe));
}

}  // namespace

std::vector<RowRef> HashJoin::select_probe_rows(std::vector<RowRef>& matches,
                                                RowRef no_match) const {
  if (keeps_unmatched(!builds_left_)) return rows_between(0, matches.size());
  const bool wants_match = kind_ != JoinKind::kAnti;
  std::vector<RowRef> rows(matches.size());
  std::size_t kept = 0;
  for (std::uint32_t row = 0; row < matches.size(); ++row) {
    if ((matches[row].batch != no_match.batch) != wants_match) continue;
    rows[kept].row = row;
    matches[kept++] = matches[row];
  }
  rows.resize(kept);
  matches.resize(kept);
  return rows;
}

// A row of the result is the key and then each side's value. A value that may be absent follows a
// flag. The key is the probe side's, except for unmatched build rows, whose probe side is only a
// blank row in batch 0.
Batch HashJoin::make_rows(const Side& build, const Side& probe) const {
  if (is_filter()) return select_rows(result_, probe.batches, probe.rows);
  const std::size_t key_columns = keying_.columns;
  const Side& keyed = probe.absent_batch == 0 ? build : probe;
  std::vector<Selection> parts{{keyed.batches, keyed.rows, 0, key_columns}};

  std::array<Batch, 2> flags;
  std::vector<RowRef> in_order;
  for (const bool is_left : {true, false}) {
    const Side& side = is_left == builds_left_ ? build : probe;
    if (keeps_unmatched(!is_left)) {
      Batch& own_flags = flags[is_left ? 0 : 1] = presence_flags(side.rows, side.absent_batch);
      if (in_order.empty()) in_order = rows_between(0, side.rows.size());
      parts.push_back({{&own_flags, 1}, in_order, 0, 1});
    }
    parts.push_back(
        {side.batches, side.rows, key_columns, side.batches.front().schema().size - key_columns});
  }
  return side_by_side(result_, parts);
}

void HashJoin::emit_in_pieces(Side build, Side probe, const EmitBatch& emit) const {
  const std::size_t most = rows_per_result(build.batches.front(), probe.batches.front());
  while (!probe.rows.empty()) {
    const std::size_t rows = std::min(most, probe.rows.size());
    emit(make_rows({build.batches, build.rows.first(rows), build.absent_batch},
                   {probe.batches, probe.rows.first(rows), probe.absent_batch}));
    build.rows = build.rows.subspan(rows);
    probe.rows = probe.rows.subspan(rows);
  }
}

Batch HashJoin::probe_unique(const JoinIndex& index, const Batch& batch) const {
  std::vector<RowRef> matches = index.first_matches(batch);
  const std::vector<RowRef> rows = select_probe_rows(matches, index.no_match());
  return make_rows({index.batches(), matches, index.no_match().batch}, {{&batch, 1}, rows});
}

void HashJoin::probe(const JoinIndex& index, const Batch& batch, const EmitBatch& emit,
                     std::span<std::uint8_t> is_matched) const {
  const RowRef none = index.no_match();
  const auto emit_pairs = [&](std::span<const RowRef> matches, std::span<const RowRef> rows) {
    if (!is_matched.empty()) {
      for (const RowRef match : matches) is_matched[match.row] |= match != none ? 1 : 0;
    }
    emit_in_pieces({index.batches(), matches, none.batch}, {{&batch, 1}, rows}, emit);
  };

  std::vector<RowRef> first_matches = index.first_matches(batch);
  const std::vector<RowRef> kept = select_probe_rows(first_matches, none);
  if (index.has_unique_keys() || is_filter()) return emit_pairs(first_matches, kept);

  const std::size_t most = rows_per_result(index.batches().front(), batch);
  std::vector<RowRef> matches;
  std::vector<RowRef> rows;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    RowRef match = first_matches[i];
    do {
      matches.push_back(match);
      rows.push_back(kept[i]);
      if (rows.size() == most) {
        emit_pairs(matches, rows);
        matches.clear();
        rows.clear();
      }
    } while (match != none && (match = index.next_match(match)) != none);
  }
  emit_pairs(matches, rows);
}

void HashJoin::emit_unmatched(const Batch& build, std::span<const std::uint8_t> is_matched,
                              Schema probe_schema, const EmitBatch& emit) const {
  std::vector<RowRef> rows = rows_between(0, build.rows());
  std::erase_if(rows, [&](RowRef ref) { return is_matched[ref.row] != 0; });
  const Batch blank = blank_row(probe_schema);
  emit_in_pieces({{&build, 1}, rows}, {{&blank, 1}, std::vector<RowRef>(rows.size()), 0}, emit);
}

void HashJoin::emit_product(const Batch& build, const Batch& batch, std::uint32_t row,
                            const EmitBatch& emit) const {
  emit_in_pieces({{&build, 1}, rows_between(0, build.rows())},
                 {{&batch, 1}, std::vector(build.rows(), RowRef{0, row})}, emit);
}

}  // namespace hmr::detail
