#include "gpu/load.hpp"

#include <algorithm>
#include <utility>

#include "gpu/assemble.hpp"
#include "gpu/load_verbatim.hpp"
#include "gpu/residency.hpp"

namespace hmr::detail {
namespace {

Async<DeviceInput> load_stored(StreamSlot& stream_slot, const StoredBatches& stored,
                               Partition splits) {
  const StoredBatches::Entries& entries = stored.entries();
  Residency& residency = stored.residency();
  std::vector<BatchPart> parts;
  bool is_one_run = false;
  for (std::uint64_t split = splits.begin; split < splits.end;) {
    const auto run = residency.find(entries[split].piece.order);
    const auto copy = residency.use(entries[split].piece.order);
    if (run && copy && run->pieces <= splits.end - split) {
      parts.emplace_back(DeviceSlice::all_of(*copy));
      is_one_run = run->pieces == splits.size() && run->gpu == stream_slot.gpu().index;
      split += run->pieces;
    } else {
      parts.emplace_back(entries[split++].piece.batch());
    }
  }
  const DeviceBatch batch = co_await assemble(stream_slot, stored.schema(), std::move(parts));
  if (!is_one_run) {
    co_await stream_slot.drained();  // other streams may read it from now on
    residency.add_copy(stream_slot, batch, entries[splits.begin].piece.order,
                       entries[splits.end - 1].piece.order, splits.size());
  }
  co_return DeviceInput::of(batch);
}

}  // namespace

Async<DeviceInput> load(StreamSlot& stream_slot, const Source& source, Partition splits) {
  if (const auto* stored = dynamic_cast<const StoredBatches*>(&source)) {
    co_return co_await load_stored(stream_slot, *stored, splits);
  }
  if (const std::optional<VerbatimFormat> format = source.verbatim_format()) {
    const DeviceBatch batch = co_await load_verbatim(stream_slot, source, *format, splits);
    co_return DeviceInput::of(batch);
  }
  std::vector<Buffer>& scratch = stream_slot.scratch();
  scratch.resize(std::max<std::size_t>(scratch.size(), splits.size()));
  std::vector<SplitData> data(splits.size());
  std::vector<CounterDeltas> tallies(splits.size());
  stream_slot.gpu().in_parallel(data.size(), [&](std::size_t i) {
    const CounterScope scope(tallies[i]);
    data[i] = source.read(splits.begin + i, scratch[i]);
  });
  for (const CounterDeltas& deltas : tallies) stream_slot.deltas() += deltas;

  if (const std::optional<Batch>& first = data.front().batch) {
    std::vector<BatchPart> parts;
    parts.reserve(data.size());
    for (const SplitData& split : data) parts.emplace_back(split.batch.value_or(Batch()));
    const DeviceBatch batch = co_await assemble(stream_slot, first->schema(), std::move(parts));
    co_return DeviceInput::of(batch);
  }
  DeviceInput range{0, data.front().raw.range.first};
  for (const SplitData& split : data) range.records += split.raw.range.count;
  co_return range;
}

}  // namespace hmr::detail
