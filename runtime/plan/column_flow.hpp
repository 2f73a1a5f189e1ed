// How the columns of a step's or an operator's result come from those of one input. Pushdown
// follows this backwards, from an action to the scans.
#pragma once

#include <vector>

#include <hmr/abi/stage_flow.hpp>
#include <hmr/runtime/column_set.hpp>

namespace hmr::detail {

// The default reads every column, and lets no filter pass.
struct ColumnFlow {
  struct Copy {
    std::size_t from;  // a column of the input
    std::size_t to;    // a column of the result
    // Dropping the input's rows that have some value in `from` drops only the result's rows that
    // have that value in `to`, and has no other effect.
    bool passes_filters;
  };

  ColumnSet reads{};  // whatever is wanted of the result
  std::vector<Copy> copies{};

  // Of a step, or of the key function of a sort.
  static ColumnFlow of(const StageFlow& flow, std::size_t input_columns) {
    if (flow.reads == nullptr) return {};
    ColumnFlow made{ColumnSet::none()};
    for (std::size_t column = 0; column < input_columns; ++column) {
      if (flow.reads[column]) made.reads.add(column);
    }
    for (std::size_t to = 0; to < flow.outputs; ++to) {
      if (flow.sources[to] == StageFlow::kComputed) continue;
      made.copies.push_back({static_cast<std::size_t>(flow.sources[to]), to, flow.is_pure});
    }
    return made;
  }

  // Adds `count` neighbouring columns that are copied in their order.
  void copy(std::size_t from, std::size_t to, std::size_t count, bool passes_filters) {
    for (std::size_t i = 0; i < count; ++i) copies.push_back({from + i, to + i, passes_filters});
  }

  void read_first(std::size_t count) {
    for (std::size_t column = 0; column < count; ++column) reads.add(column);
  }
};

}  // namespace hmr::detail
