#include "operators/position/row_ranges.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "data/select_rows.hpp"
#include "exec/phase_runner.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {

RowRanges::RowRanges(const StoredBatches& data, std::uint64_t stride, std::uint64_t length) {
  for (std::uint64_t begin = 0; begin < data.rows(); begin += std::min(stride, data.rows())) {
    add({begin, begin + std::min(length, data.rows() - begin)}, data.holder_of_row(begin));
  }
}

void RowRanges::add(Partition rows, int rank) {
  ranges_.push_back(rows);
  owners_.push_back(rank);
}

std::unique_ptr<Shuffle> RowRanges::shuffle(const OperatorContext& context, StoredPtr data) const {
  const auto route = [&](const Batch& batch, std::uint64_t first, ShuffleWriter& writer) {
    const std::uint64_t last = first + batch.rows();
    for (auto range = std::ranges::upper_bound(ranges_, first, {}, &Partition::end);
         range != ranges_.end() && range->begin < last; ++range) {
      writer.write(range - ranges_.begin(), slice_rows(batch, std::max(range->begin, first) - first,
                                                       std::min(range->end, last) - first));
    }
  };
  return shuffle_rows(context, std::move(data), owners_, route,
                      std::bind_front(&RowRanges::route_on_gpu, this));
}

Async<BucketSlices> RowRanges::route_on_gpu(StreamSlot& stream_slot, const DeviceBatch& batch,
                                            std::uint64_t first) const {
  const std::uint64_t last = first + batch.rows();
  auto range = std::ranges::upper_bound(ranges_, first, {}, &Partition::end);
  BucketSlices routed{static_cast<std::size_t>(range - ranges_.begin())};
  std::vector<std::uint64_t> cuts;
  for (; range != ranges_.end() && range->begin < last; ++range) {
    cuts.push_back(std::max(range->begin, first) - first);
    cuts.push_back(std::min(range->end, last) - first);
  }
  // Every second slice lies between two ranges.
  const std::vector<DeviceSlice> slices = co_await cut(stream_slot, batch, cuts);
  for (std::size_t i = 0; i < slices.size(); i += 2) routed.slices.push_back(slices[i]);
  co_return routed;
}

DatasetPtr RowRanges::recut(const OperatorContext& context, StoredPtr data) const {
  const auto rows = shuffle(context, std::move(data));
  DatasetPtr result = context.produce(
      rows->tasks(),
      [&](std::uint64_t range, const EmitBatch& emit) { emit(rows->take(range).take_all()); });
  result->has_fixed_cuts = true;
  return result;
}

std::uint64_t average_piece_rows(const StoredBatches& data) {
  return std::max<std::uint64_t>(1, data.rows() / std::max<std::uint64_t>(1, data.splits()));
}

DatasetPtr in_rank_order(Engine& engine, const std::string& action, const DatasetPtr& dataset) {
  const StoredBatches& data = *dataset->data;
  if (std::ranges::is_sorted(data.runs(), {}, &SplitRun::holder)) return dataset;
  const std::vector<std::uint64_t> rows = all_gather(engine.channel(), held_size(data).rows);
  RowRanges ranges;
  std::uint64_t next = 0;
  for (int rank = 0; rank < engine.size(); ++rank) {
    for (const std::uint64_t end = next + rows[rank]; next < end;) {
      const std::uint64_t first =
          std::exchange(next, std::min(next + average_piece_rows(data), end));
      ranges.add({first, next}, rank);
    }
  }
  return ranges.recut({engine, action, data.schema()}, dataset->data);
}

void fix_cuts(Engine& engine, const std::string& action, MaterializedDataset& dataset) {
  constexpr std::uint64_t kLeastPieces = 256;  // so that this many workers can share the dataset
  if (dataset.has_fixed_cuts) return;
  if (dataset.is_anchored) {
    throw Error(
        action +
        ": in reproducible mode, a group that is too large for memory cannot feed a reduction "
        "directly: put cache() after the operator that reads the groups");
  }
  const StoredBatches& data = *dataset.data;
  std::atomic<std::uint64_t> own_bytes = 0;
  PhaseRunner(engine).run("measure for " + action, data.runs(), [&](std::uint64_t split) {
    const Batch batch = data.entries()[split].piece.batch();
    for (std::size_t i = 0; i < data.schema().size; ++i) own_bytes += value_bytes_of(batch, i);
  });
  const std::vector<std::uint64_t> bytes = all_gather(engine.channel(), own_bytes.load());
  const std::uint64_t row_bytes = std::reduce(bytes.begin(), bytes.end()) / (data.rows() + 1);
  const auto stride =
      std::clamp<std::uint64_t>(data.rows() / kLeastPieces, 1, rows_per_piece(row_bytes));

  const OperatorContext context{engine, "fix the cuts for " + action, data.schema()};
  dataset = *RowRanges(data, stride, stride).recut(context, dataset.data);
}

}  // namespace hmr::detail
