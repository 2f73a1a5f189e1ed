#include "operators/join/hash_join.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace hmr::detail {
namespace {

// Makes the column that says which values of a std::optional are present.
Batch presence_flags(std::span<const RowRef> rows, std::uint32_t absent_batch) {
  static constexpr ColumnType kFlag{ElementKind::kBool, 1, 1};
  Batch flags(BatchLayout({&kFlag, 1}, rows.size()));
  std::ranges::transform(rows, reinterpret_cast<bool*>(flags.values(0)),
                         [&](RowRef ref) { return ref.batch != absent_batch; });
  return flags;
}

std::size_t rows_per_result(const Batch& build, const Batch& probe) {
  return rows_per_piece(row_bytes_of(build) + row_bytes_of(probe));
}

}  // namespace

// Whoever has marked the first match goes on to mark the others.
void mark_matches(const JoinIndex& index, std::uint32_t match, const Batch& probe,
                  std::uint32_t row, HashJoin::Marks marks) {
  if (match == JoinIndex::kNoMatch ||
      std::atomic_ref(marks[match]).load(std::memory_order_relaxed) != 0)
    return;
  for (; match != JoinIndex::kNoMatch; match = index.next_match(match, probe, row)) {
    std::atomic_ref(marks[match]).store(1, std::memory_order_relaxed);
  }
}

std::vector<RowRef> HashJoin::select_probe_rows(std::vector<std::uint32_t>& matches) const {
  if (keeps_unmatched(!builds_left_)) return rows_between(0, matches.size());
  const bool wants_match = spec_.kind != JoinKind::kAnti;
  std::vector<RowRef> rows(matches.size());
  std::size_t kept = 0;
  for (std::uint32_t row = 0; row < matches.size(); ++row) {
    const std::uint32_t match = matches[row];
    rows[kept].row = row;
    matches[kept] = match;
    kept += (match != JoinIndex::kNoMatch) == wants_match ? 1 : 0;
  }
  rows.resize(kept);
  matches.resize(kept);
  return rows;
}

// A row of the result is the key and then each side's value. A value that may be absent follows a
// flag. The key is the probe side's, except for unmatched build rows, whose probe side is only a
// blank row in batch 0.
Batch HashJoin::make_rows(const Side& build, const Side& probe) const {
  if (is_filter()) {
    const Side& left = builds_left_ ? build : probe;
    return side_by_side(result_, std::array{left.columns(0, result_.size)}, wanted_);
  }
  const std::size_t key_columns = spec_.keying.columns;
  const Side& keyed = probe.absent_batch == 0 ? build : probe;
  std::vector<Selection> parts{keyed.columns(0, key_columns)};

  std::array<Batch, 2> flags;
  std::vector<RowRef> in_order;
  for (const bool is_left : {true, false}) {
    const Side& side = is_left == builds_left_ ? build : probe;
    if (keeps_unmatched(!is_left)) {
      Batch& own_flags = flags[is_left ? 0 : 1] = presence_flags(side.rows, side.absent_batch);
      if (in_order.empty()) in_order = rows_between(0, side.rows.size());
      parts.push_back({{&own_flags, 1}, in_order, 0, 1});
    }
    parts.push_back(side.columns(key_columns, side.batches.front().schema().size - key_columns));
  }
  return side_by_side(result_, parts, wanted_);
}

void HashJoin::emit_in_pieces(Side build, Side probe, const EmitBatch& emit) const {
  const std::size_t most = rows_per_result(build.batches.front(), probe.batches.front());
  while (!probe.rows.empty()) {
    const std::size_t rows = std::min(most, probe.rows.size());
    emit(make_rows({build.batches, build.rows.first(rows), build.absent_batch, build.directory},
                   {probe.batches, probe.rows.first(rows), probe.absent_batch}));
    build.rows = build.rows.subspan(rows);
    probe.rows = probe.rows.subspan(rows);
  }
}

void HashJoin::emit_matches(const JoinIndex& index, std::span<const std::uint32_t> matches,
                            Side probe, const EmitBatch& emit) const {
  const std::uint32_t blank = index.locate(JoinIndex::kNoMatch).batch;
  // Gathering is quicker from a single batch, so the blank one is left out if no row needs it.
  const auto batches =
      index.batches().first(keeps_unmatched(!builds_left_) ? blank + 1 : std::max(blank, 1U));
  std::vector<RowRef> indexed(matches.size());
  if (!is_filter() || builds_left_) {
    std::ranges::transform(matches, indexed.begin(),
                           [&](std::uint32_t match) { return index.locate(match); });
  }
  emit_in_pieces({batches, indexed, blank, &index.directory()}, probe, emit);
}

void HashJoin::probe(const JoinIndex& index, const Batch& batch, Marks marks,
                     const EmitBatch& emit) const {
  std::vector<std::uint32_t> first_matches = index.first_matches(batch);
  for (std::uint32_t row = 0; !marks.empty() && row < first_matches.size(); ++row) {
    mark_matches(index, first_matches[row], batch, row, marks);
  }
  if (is_filter() && builds_left_) return;
  const std::vector<RowRef> kept = select_probe_rows(first_matches);
  if (index.has_unique_keys() || is_filter()) {
    return emit_matches(index, first_matches, {{&batch, 1}, kept}, emit);
  }

  const std::size_t most = rows_per_result(index.batches().front(), batch);
  std::vector<std::uint32_t> matches;
  std::vector<RowRef> rows;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    std::uint32_t match = first_matches[i];
    do {
      matches.push_back(match);
      rows.push_back(kept[i]);
      if (rows.size() == most) {
        emit_matches(index, matches, {{&batch, 1}, rows}, emit);
        matches.clear();
        rows.clear();
      }
    } while (match != JoinIndex::kNoMatch &&
             (match = index.next_match(match, batch, kept[i].row)) != JoinIndex::kNoMatch);
  }
  emit_matches(index, matches, {{&batch, 1}, rows}, emit);
}

void HashJoin::emit_by_marks(const JoinIndex& index, Marks marks, Partition rows,
                             Schema probe_schema, const EmitBatch& emit) const {
  const bool wants_mark = spec_.kind == JoinKind::kSemi;
  std::vector<std::uint32_t> kept;
  for (auto row = static_cast<std::uint32_t>(rows.begin); row < rows.end; ++row) {
    if ((marks[row] != 0) == wants_mark) kept.push_back(row);
  }
  const Batch blank = blank_row(probe_schema);
  emit_matches(index, kept, {{&blank, 1}, std::vector<RowRef>(kept.size()), 0}, emit);
}

void HashJoin::emit_product(const Batch& build, const Batch& batch, std::uint32_t row,
                            const EmitBatch& emit) const {
  emit_in_pieces({{&build, 1}, rows_between(0, build.rows())},
                 {{&batch, 1}, std::vector(build.rows(), RowRef{0, row})}, emit);
}

}  // namespace hmr::detail
