// The one join: it probes a JoinIndex with batches of the other side, and makes the result's rows.
// The strategies differ only in which rows they bring together for it. Any thread may call it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exec/operator_context.hpp"
#include "operators/join/join_index.hpp"

namespace hmr::detail {

class HashJoin {
 public:
  // By indexed row, whether it has found a match. It is empty unless the join `marks_matches`.
  using Marks = std::span<std::uint8_t>;

  HashJoin(Schema result, ColumnSet wanted, const JoinSpec& spec, bool builds_left)
      : result_(result), wanted_(std::move(wanted)), spec_(spec), builds_left_(builds_left) {}

  [[nodiscard]] Schema result() const { return result_; }
  [[nodiscard]] const Keying& keying() const { return spec_.keying; }
  [[nodiscard]] const ColumnSet& wanted() const { return wanted_; }
  [[nodiscard]] JoinKind kind() const { return spec_.kind; }
  [[nodiscard]] bool builds_left() const { return builds_left_; }
  [[nodiscard]] bool is_filter() const { return spec_.is_filter(); }
  [[nodiscard]] bool keeps_unmatched(bool is_left) const {
    return spec_.kind == JoinKind::kFull || (is_left && spec_.kind == JoinKind::kLeft);
  }
  [[nodiscard]] bool marks_matches() const { return plan::marks_matches(spec_.kind, builds_left_); }

  // Emits the result for one batch, in the order of its rows and then of their matches.
  void probe(const JoinIndex& index, const Batch& batch, Marks marks, const EmitBatch& emit) const;

  // Emits the rest of the result, once all rows have probed: those among the indexed `rows` that an
  // outer or an anti join keeps for having no match, or a semi join for having one.
  void emit_by_marks(const JoinIndex& index, Marks marks, Partition rows, Schema probe_schema,
                     const EmitBatch& emit) const;

  // Emits the pairs of one probe row with every row of `build`.
  void emit_product(const Batch& build, const Batch& batch, std::uint32_t row,
                    const EmitBatch& emit) const;

 private:
  // The rows that one side contributes to the result.
  struct Side {
    std::span<const Batch> batches;
    std::span<const RowRef> rows;
    std::uint32_t absent_batch = UINT32_MAX;  // a row of this batch stands for an absent value
    const ColumnDirectory* directory = nullptr;

    [[nodiscard]] Selection columns(std::size_t first, std::size_t count) const {
      return {batches, rows, first, count, directory};
    }
  };

  // Returns the probe rows that this kind of join keeps, and leaves only their entries in
  // `matches`.
  [[nodiscard]] std::vector<RowRef> select_probe_rows(std::vector<std::uint32_t>& matches) const;
  [[nodiscard]] Batch make_rows(const Side& build, const Side& probe) const;
  void emit_in_pieces(Side build, Side probe, const EmitBatch& emit) const;
  void emit_matches(const JoinIndex& index, std::span<const std::uint32_t> matches, Side probe,
                    const EmitBatch& emit) const;

  Schema result_;
  ColumnSet wanted_;
  JoinSpec spec_;
  bool builds_left_;
};

// Marks `match` and all the later matches of a probe row. Many threads may call it at once.
void mark_matches(const JoinIndex& index, std::uint32_t match, const Batch& probe,
                  std::uint32_t row, HashJoin::Marks marks);

}  // namespace hmr::detail
