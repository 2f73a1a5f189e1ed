#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "data/select_rows.hpp"
#include "shuffle/operator_phases.hpp"

namespace hmr::detail {

inline constexpr std::uint32_t kNoRow = UINT32_MAX;

// A column of an optional's flags, which are set unless the row is in the batch `of_blank`.
inline Batch flags_of_presence(const std::vector<RowRef>& rows, std::uint32_t of_blank) {
  static constexpr ColumnType kFlag{ElementKind::kBool, 1, 1};
  Batch flags({&kFlag, 1}, rows.size(), std::array<std::uint64_t, 1>{}, false);
  std::ranges::transform(rows, reinterpret_cast<bool*>(flags.values(0)),
                         [&](RowRef ref) { return ref.batch != of_blank; });
  return flags;
}

// Makes the result's rows: the key, and each side's value, behind a flag if it may be absent.
class JoinWriter {
 public:
  JoinWriter(const OperatorPhases& all, const Joining& how, const Batch& left, const Batch& right,
             const OperatorPhases::Keep& keep)
      : result_(all.result),
        how_(how),
        keep_(keep),
        most_rows_(OperatorPhases::rows_per_piece(row_bytes_of(left) + row_bytes_of(right))),
        keyed_{left, right},
        sides_{Side{{left, blank_row(left.schema())}, how.kind == Joining::kFull},
               Side{{right, blank_row(right.schema())}, how.kind != Joining::kInner}} {}

  void add(std::uint32_t left, std::uint32_t right) {
    keys_.push_back(left != kNoRow ? RowRef{0, left} : RowRef{1, right});
    sides_[0].rows.push_back(left != kNoRow ? RowRef{0, left} : RowRef{1, 0});
    sides_[1].rows.push_back(right != kNoRow ? RowRef{0, right} : RowRef{1, 0});
    if (keys_.size() == most_rows_) flush();
  }

  void flush() {
    const std::size_t key_columns = how_.keying.columns;
    std::vector<Selection> parts{{keyed_, keys_, 0, key_columns}};
    std::array<Batch, 2> flags;
    const std::vector<RowRef> in_order = rows_between(0, keys_.size());
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      const auto& [batches, is_optional, rows] = sides_[i];
      if (is_optional) {
        flags[i] = flags_of_presence(rows, 1);
        parts.push_back({{&flags[i], 1}, in_order, 0, 1});
      }
      parts.push_back({batches, rows, key_columns, batches[0].schema().size - key_columns});
    }
    keep_(side_by_side(result_, parts));
    keys_.clear();
    for (Side& side : sides_) side.rows.clear();
  }

 private:
  struct Side {
    std::array<Batch, 2> batches;  // its own, and what stands for an absent value
    bool is_optional;
    std::vector<RowRef> rows{};
  };

  Schema result_;
  const Joining& how_;
  const OperatorPhases::Keep& keep_;
  std::size_t most_rows_;
  std::array<Batch, 2> keyed_;
  std::array<Side, 2> sides_;
  std::vector<RowRef> keys_;
};

}  // namespace hmr::detail
