#include "shuffle/broadcast_rows.hpp"

#include <utility>

#include "data/select_rows.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {

std::vector<Batch> broadcast_pieces(Engine& engine, const StoredBatches& data) {
  Buffers mine;
  on_all_ranks(engine.channel(), [&] {
    for (const StoredBatches::Entry& entry : data.entries().held()) {
      mine.push_back(entry.piece.batch().bytes());
    }
  });
  std::vector<Buffers> by_rank;
  if (data.bytes() / engine.size() >= engine.tuning().frame_bytes) {
    by_rank = all_gather_directly(engine.channel(), mine);
  } else {
    for (const Buffer& joined : all_gather_buffers(engine.channel(), join_buffers(mine))) {
      by_rank.push_back(split_buffers(joined));
    }
  }
  std::vector<std::size_t> taken(by_rank.size());
  std::vector<Batch> batches;
  for (const auto& [splits, holder] : data.runs()) {
    for (std::uint64_t split = splits.begin; split < splits.end; ++split) {
      batches.push_back(Batch::decode(data.schema(), by_rank[holder][taken[holder]++]));
    }
  }
  return batches;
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
        const auto rows = rows_among(entry.first_row, entry.piece.rows, positions);
        if (!rows.empty()) emit(entry.piece.select(rows));
      });
  return {concatenate(data.schema(), broadcast_pieces(engine, *sample->data)),
          std::move(positions)};
}

}  // namespace hmr::detail
