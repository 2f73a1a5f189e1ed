#include "shuffle/broadcast_rows.hpp"

#include <utility>

#include "data/select_rows.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {

Batch broadcast_rows(Engine& engine, const StoredBatches& data) {
  const std::vector<SplitRun> runs = data.runs();
  Buffer mine;
  on_all_ranks(engine.channel(), [&] {
    Buffers of_runs;
    for (const auto& [splits, holder] : runs) {
      if (holder != engine.rank()) continue;
      std::vector<Batch> pieces;
      for (std::uint64_t split = splits.begin; split < splits.end; ++split) {
        pieces.push_back(data.entries()[split].piece.batch());
      }
      of_runs.push_back(concatenate(data.schema(), pieces).bytes());
    }
    mine = join_buffers(of_runs);
  });

  std::vector<Buffers> by_rank;
  for (const Buffer& joined : all_gather_buffers(engine.channel(), mine)) {
    by_rank.push_back(split_buffers(joined));
  }
  std::vector<std::size_t> taken(by_rank.size());
  std::vector<Batch> batches;
  batches.reserve(runs.size());
  for (const SplitRun& run : runs) {
    batches.push_back(Batch::decode(data.schema(), by_rank[run.holder][taken[run.holder]++]));
  }
  return concatenate(data.schema(), batches);
}

RowSample broadcast_sample(const OperatorContext& context, const StoredBatches& data,
                           std::size_t buckets) {
  Engine& engine = context.engine;
  std::vector<std::uint64_t> positions = sample_positions(
      data.rows(), engine.partitioner().sample_size(data.rows(), data.bytes(), buckets));
  const OperatorContext sampling{engine, "sample for " + context.name, data.schema()};
  const DatasetPtr sample =
      sampling.produce(data.runs(), [&](std::uint64_t split, const EmitBatch& emit) {
        const StoredBatches::Entry& entry = data.entries()[split];
        emit(rows_among(entry.piece.batch(), entry.first_row, positions));
      });
  return {broadcast_rows(engine, *sample->data), std::move(positions)};
}

}  // namespace hmr::detail
