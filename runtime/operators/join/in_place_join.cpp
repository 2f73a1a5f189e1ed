#include "operators/join/in_place_join.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "exec/phase_runner.hpp"
#include "net/on_all_ranks.hpp"
#include "shuffle/broadcast_rows.hpp"

namespace hmr::detail {
namespace {

// The result of a join as the source of the next stage, which probes each piece as it reads it. So
// the result is never stored.
class StreamedJoin final : public Source {
 public:
  StreamedJoin(const HashJoin& join, std::unique_ptr<JoinIndex> index, StoredPtr build,
               StoredPtr probe)
      : join_(join), index_(std::move(index)), build_(std::move(build)), probe_(std::move(probe)) {}

  [[nodiscard]] std::vector<SplitRun> runs() const override { return probe_->runs(); }
  [[nodiscard]] std::uint64_t split_bytes() const override { return probe_->split_bytes(); }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    return {.batch = join_.probe_unique(*index_, probe_->entries()[split].piece.batch())};
  }

 private:
  HashJoin join_;
  std::unique_ptr<JoinIndex> index_;
  StoredPtr build_;  // keeps the indexed rows charged to the memory budget
  StoredPtr probe_;
};

// Returns a bound on the bytes of any one row.
std::uint64_t longest_row_of(const Batch& batch) {
  std::uint64_t longest = 0;
  for (std::size_t i = 0; i < batch.schema().size; ++i) {
    const ColumnType type = batch.schema().columns[i];
    std::uint64_t cell = type.is_variable() ? 0 : type.row_bytes();
    for (std::size_t row = 0; type.is_variable() && row < batch.rows(); ++row) {
      cell = std::max(cell, batch.offsets(i)[row + 1] - batch.offsets(i)[row]);
    }
    longest += cell;
  }
  return longest;
}

// A streamed piece is joined as one batch. That must fit in memory even if every probe row matches
// the longest build row.
bool can_stream(Engine& engine, const JoinIndex& index, const StoredBatches& probe) {
  const std::uint64_t room = std::min(Budget::kUsualWorkerBytes, engine.budget().per_worker / 4);
  const std::uint64_t per_row = room / (probe.rows() / (probe.splits() + 1) + 1);
  const auto fits = [&](const Batch& batch) { return longest_row_of(batch) <= per_row; };
  return holds_on_all_ranks(engine.channel(),
                            index.has_unique_keys() && std::ranges::all_of(index.batches(), fits));
}

DatasetPtr probe_in_place(const OperatorContext& context, const HashJoin& join,
                          std::unique_ptr<JoinIndex> index, const OperatorInput& build,
                          const OperatorInput& probe) {
  DatasetPtr result;
  if (context.join.may_stream && can_stream(context.engine, *index, *probe.data)) {
    result = std::make_shared<MaterializedDataset>();
    result->splits = probe.data->splits();
    result->bytes = probe.data->bytes();
    result->unstored =
        std::make_shared<StreamedJoin>(join, std::move(index), build.data, probe.data);
  } else {
    result = context.transform(
        probe.data, [&](const Batch& batch, std::uint64_t /*first_row*/, const EmitBatch& emit) {
          join.probe(*index, batch, emit);
        });
  }
  result->partitioning = {probe.partitioning.buckets};
  return result;
}

}  // namespace

DatasetPtr broadcast_join(const OperatorContext& context, const HashJoin& join,
                          const OperatorInput& build, const OperatorInput& probe) {
  const Batch copy = broadcast_rows(context.engine, *build.data);
  std::unique_ptr<JoinIndex> index;
  // Reading a key may run a user's serializer, which may throw.
  on_all_ranks(context.engine.channel(),
               [&] { index = std::make_unique<JoinIndex>(copy, join.keying()); });
  return probe_in_place(context, join, std::move(index), build, probe);
}

DatasetPtr local_join(const OperatorContext& context, const HashJoin& join,
                      const OperatorInput& build, const OperatorInput& probe, bool checks_memory) {
  Engine& engine = context.engine;
  const std::span<const StoredBatches::Entry> pieces = build.data->entries().held();
  if (checks_memory) {
    std::uint64_t bytes = 0;
    bool has_spilled = false;
    for (const StoredBatches::Entry& entry : pieces) {
      bytes += entry.piece.bytes;
      has_spilled |= entry.piece.is_spilled();
    }
    // The planner has allowed half as much for an average rank.
    const bool fits = !has_spilled && bytes <= engine.budget().for_records / 16;
    if (!holds_on_all_ranks(engine.channel(), fits)) return nullptr;
  }

  std::unique_ptr<JoinIndex> index;
  on_all_ranks(engine.channel(), [&] {
    std::vector<Batch> batches;
    for (const StoredBatches::Entry& entry : pieces) batches.push_back(entry.piece.batch());
    index = std::make_unique<JoinIndex>(build.data->schema(), std::move(batches), join.keying());
  });
  PhaseRunner(engine).run("index for " + context.name, build.data->runs(),
                          [&](std::uint64_t split) {
                            index->insert_unique(&build.data->entries()[split] - pieces.data());
                          });
  if (!holds_on_all_ranks(engine.channel(), index->has_unique_keys())) return nullptr;
  return probe_in_place(context, join, std::move(index), build, probe);
}

}  // namespace hmr::detail
