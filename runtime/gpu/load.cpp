#include "gpu/load.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "gpu/assemble.hpp"
#include "gpu/load_verbatim.hpp"
#include "gpu/parse_csv.hpp"
#include "gpu/residency.hpp"

namespace hmr::detail {
namespace {

// A task that reads only whole runs leaves its input on the GPU as a new run, in place of them.
Async<DeviceInput> load_stored(StreamSlot& stream_slot, const StoredBatches& stored,
                               Partition splits) {
  const StoredBatches::Entries& entries = stored.entries();
  Residency& residency = stored.residency();
  std::vector<BatchPart> parts;
  bool is_one_run = false;
  bool cuts_a_run = false;
  for (std::uint64_t split = splits.begin; split < splits.end;) {
    const auto resident = residency.use(entries[split].piece.order);
    // The start of a run may have moved to another rank.
    const auto* first = resident ? entries.with_order(resident->first.first) : nullptr;
    if (!resident || first == nullptr) {
      parts.emplace_back(entries[split++].piece.batch());
      continue;
    }
    const auto& [run, batch] = *resident;
    const StoredBatches::Entry& last =
        entries[entries.split_after(run.last, split, splits.end) - 1];
    const std::array cuts{entries[split].first_row - first->first_row,
                          last.first_row + last.piece.rows - first->first_row};
    const bool is_own = run.gpu == stream_slot.gpu().index;
    stream_slot.hold(batch.memory);
    const std::vector<DeviceSlice> slices = co_await cut(stream_slot, batch, cuts);
    parts.emplace_back(slices.front());
    cuts_a_run |= slices.front().rows.size() != batch.rows();
    is_one_run = is_own && split == splits.begin && last.split + 1 == splits.end;
    split = last.split + 1;
  }
  DeviceBatch batch = co_await assemble(stream_slot, stored.schema(), std::move(parts));
  if (!is_one_run && !cuts_a_run) {
    co_await stream_slot.drained();  // other streams may read it from now on
    residency.add_copy(stream_slot, batch, entries[splits.begin].piece.order,
                       entries[splits.end - 1].piece.order);
  }
  batch.is_borrowed = true;  // the residency may evict it
  co_return DeviceInput::of(batch);
}

// The host reads the splits, on all its cores.
Async<DeviceInput> load_from_host(StreamSlot& stream_slot, const Source& source, Partition splits) {
  std::vector<Buffer>& scratch = stream_slot.scratch();
  scratch.resize(std::max<std::size_t>(scratch.size(), splits.size()));
  std::vector<SplitData> data(splits.size());
  std::vector<CounterDeltas> by_split(splits.size());
  stream_slot.gpu().in_parallel(data.size(), [&](std::size_t i) {
    const CounterScope scope(by_split[i]);
    data[i] = source.read(splits.begin + i, scratch[i]);
  });
  for (const CounterDeltas& deltas : by_split) stream_slot.deltas() += deltas;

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

// Each file's rows are parsed on the GPU if they are all plain, and otherwise by the host.
Async<DeviceInput> load_csv(StreamSlot& stream_slot, const Source& source, Partition splits) {
  std::vector<BatchPart> parts;
  Schema schema;
  for (const SplitRun& file : clipped(source.runs(), splits)) {
    if (file.splits.size() == 0) continue;
    const std::optional<PlainCsv> format = source.plain_csv(file.splits.begin);
    std::optional<DeviceBatch> batch;
    if (format) batch = co_await parse_csv(stream_slot, source, *format, file.splits);
    if (batch) {
      parts.emplace_back(DeviceSlice::all_of(*batch));
    } else {
      const DeviceInput parsed = co_await load_from_host(stream_slot, source, file.splits);
      parts.emplace_back(DeviceSlice::all_of(parsed.rows()));
    }
    schema = std::get<DeviceSlice>(parts.back()).batch.schema();
  }
  const DeviceBatch batch = co_await assemble(stream_slot, schema, std::move(parts));
  co_return DeviceInput::of(batch);
}

}  // namespace

Async<DeviceInput> load(StreamSlot& stream_slot, const Source& source, Partition splits) {
  if (const auto* stored = dynamic_cast<const StoredBatches*>(&source)) {
    co_return co_await load_stored(stream_slot, *stored, splits);
  }
  if (const auto* made = dynamic_cast<const DeviceSource*>(&source);
      made != nullptr && made->has_kernels()) {
    co_return co_await made->load_on_gpu(stream_slot, splits);
  }
  if (source.is_csv()) co_return co_await load_csv(stream_slot, source, splits);
  co_return co_await load_from_host(stream_slot, source, splits);
}

Async<DeviceInput> load_for_typed_kernel(StreamSlot& stream_slot, const Source& source,
                                         Partition splits) {
  const std::optional<VerbatimFormat> format = source.verbatim_format();
  if (!format) co_return co_await load(stream_slot, source, splits);
  const DeviceBatch batch = co_await load_verbatim(stream_slot, source, *format, splits);
  co_return DeviceInput::of(batch);
}

}  // namespace hmr::detail
