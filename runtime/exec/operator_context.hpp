// What a physical operator is executed with, and the phases in which it produces its result. All
// calls are collective.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "exec/engine.hpp"
#include "plan/physical_operator.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

// Appends a batch to the output of the current task.
using EmitBatch = std::function<void(const Batch&)>;

struct OperatorContext {
  Engine& engine;
  std::string name;  // of the operator, with its line
  Schema result;
  ExchangeOptions exchange_options{};
  // If set, the result must come in the same order in every action.
  bool order_is_observed = false;
  plan::Join join{};   // the planner's choices, if the operator is a join
  ColumnSet wanted{};  // the columns of the result that anything will read

  // Runs the tasks, and stores what they emit in the order of the tasks.
  [[nodiscard]] DatasetPtr produce(
      std::vector<SplitRun> tasks,
      const std::function<void(std::uint64_t task, const EmitBatch&)>& work) const;

  // Runs a task for each piece of `data`, on the rank that holds it. If `data` has no other owner,
  // each piece is freed once it has been read.
  [[nodiscard]] DatasetPtr transform(const StoredPtr& data,
                                     const std::function<void(const Batch&, std::uint64_t first_row,
                                                              const EmitBatch&)>& work) const;
};

// How many rows of this size are worth a task and still fit in a core's cache.
std::size_t rows_per_piece(std::uint64_t row_bytes);

inline std::uint64_t row_bytes_of(const Batch& batch) {
  return batch.bytes().size() / (batch.rows() + 1);
}

}  // namespace hmr::detail
