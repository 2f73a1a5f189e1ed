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
  HashJoin(Schema result, const Keying& keying, JoinKind kind, bool builds_left)
      : result_(result), keying_(keying), kind_(kind), builds_left_(builds_left) {}

  [[nodiscard]] const Keying& keying() const { return keying_; }
  // A semi or an anti join only filters its probe side.
  [[nodiscard]] bool is_filter() const {
    return kind_ == JoinKind::kSemi || kind_ == JoinKind::kAnti;
  }
  [[nodiscard]] bool keeps_unmatched_build_rows() const { return keeps_unmatched(builds_left_); }

  // Emits the result for one batch, in the order of its rows and then of their matches. If
  // `is_matched` is not empty, it marks the indexed rows that it finds, by their row number.
  void probe(const JoinIndex& index, const Batch& batch, const EmitBatch& emit,
             std::span<std::uint8_t> is_matched = {}) const;
  // Returns that result as one batch. The index's keys must be unique.
  [[nodiscard]] Batch probe_unique(const JoinIndex& index, const Batch& batch) const;

  // Emits the rows of `build` that are not marked, with an absent value for the probe side.
  void emit_unmatched(const Batch& build, std::span<const std::uint8_t> is_matched,
                      Schema probe_schema, const EmitBatch& emit) const;
  // Emits the pairs of one probe row with every row of `build`.
  void emit_product(const Batch& build, const Batch& batch, std::uint32_t row,
                    const EmitBatch& emit) const;

 private:
  // The rows that one side contributes to the result.
  struct Side {
    std::span<const Batch> batches;
    std::span<const RowRef> rows;
    std::uint32_t absent_batch = UINT32_MAX;  // a row of this batch stands for an absent value
  };

  [[nodiscard]] bool keeps_unmatched(bool is_left) const {
    return kind_ == JoinKind::kFull || (is_left && kind_ == JoinKind::kLeft);
  }
  // Returns the probe rows that this kind of join keeps, and leaves only their entries in
  // `matches`.
  [[nodiscard]] std::vector<RowRef> select_probe_rows(std::vector<RowRef>& matches,
                                                      RowRef no_match) const;
  [[nodiscard]] Batch make_rows(const Side& build, const Side& probe) const;
  void emit_in_pieces(Side build, Side probe, const EmitBatch& emit) const;

  Schema result_;
  Keying keying_;
  JoinKind kind_;
  bool builds_left_;
};

}  // namespace hmr::detail
