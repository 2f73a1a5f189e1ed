// What a physical operator is executed with, and the phases in which it produces its result. All
// calls are collective.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "exec/phase.hpp"
#include "plan/physical_operator.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

// Appends a batch to the output of the current task.
using EmitBatch = std::function<void(const Batch&)>;

// How a GPU runs the tasks of an operator's phase, a run of them at a time. A run may throw, and is
// then halved or left to the CPUs, so it must not change its input.
struct GpuForm {
  std::uint64_t bytes = 0;  // that all the tasks read
  // Set if the tasks read stored pieces. `pieces_of` then gives those of a task.
  const StoredBatches* stored = nullptr;
  std::function<Partition(std::uint64_t task)> pieces_of{};
};

// The same for a phase that produces the operator's result.
struct GpuProducer : GpuForm {
  std::function<Async<DeviceBatch>(Partition tasks, StreamSlot&)> make{};
  std::function<void(Partition tasks)> free_input{};  // called once their result is stored
};

struct OperatorContext {
  Engine& engine;
  std::string name;  // of the operator, with its line
  Schema result;
  ExchangeOptions exchange_options{};
  // If set, the result must come in the same order in every action.
  bool order_is_observed = false;
  plan::Join join{};   // the planner's choices, if the operator is a join
  ColumnSet wanted{};  // the columns of the result that anything will read
  plan::Work devices{};
  plan::Input input{};  // for the cost model

  // Runs a phase on the planned devices. `phase.gpu` has only its `run`, which `form` describes.
  // NOLINTNEXTLINE(modernize-use-nodiscard): a phase that fills a shuffle has no other result
  Counters run(PhaseWork phase, const GpuForm& form) const;

  // Runs the tasks, and stores what they emit in the order of the tasks.
  [[nodiscard]] DatasetPtr produce(
      std::vector<SplitRun> tasks,
      const std::function<void(std::uint64_t task, const EmitBatch&)>& work,
      const GpuProducer& on_gpus = {}) const;

  // Runs a task for each piece of `data`, on the rank that holds it. If `data` has no other owner,
  // each piece is freed once it has been read.
  using TransformOnGpu =
      std::function<Async<DeviceBatch>(StreamSlot&, const DeviceBatch&, std::uint64_t first_row)>;
  [[nodiscard]] DatasetPtr transform(
      const StoredPtr& data,
      const std::function<void(const Batch&, std::uint64_t first_row, const EmitBatch&)>& work,
      const TransformOnGpu& on_gpus = {}) const;
};

// How many rows of this size are worth a task and still fit in a core's cache.
std::size_t rows_per_piece(std::uint64_t row_bytes);

inline std::uint64_t row_bytes_of(const Batch& batch) {
  if (!batch.is_borrowed()) return batch.bytes().size() / (batch.rows() + 1);
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < batch.schema().size; ++i) {
    if (batch.has(i)) bytes += value_bytes_of(batch, i) + batch.rows() * sizeof(std::uint64_t);
  }
  return bytes / (batch.rows() + 1);
}

}  // namespace hmr::detail
