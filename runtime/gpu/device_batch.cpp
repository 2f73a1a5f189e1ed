#include "gpu/device_batch.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

std::byte* bytes_of(const std::uint64_t* words) {
  return reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(words));
}

std::uint64_t rows_in(const BatchPart& part) {
  const auto* batch = std::get_if<Batch>(&part);
  return batch != nullptr ? batch->rows() : std::get<DeviceSlice>(part).rows.size();
}

std::uint64_t bytes_in(const BatchPart& part, std::size_t column) {
  const auto* batch = std::get_if<Batch>(&part);
  if (batch == nullptr) return std::get<DeviceSlice>(part).bytes[column].size();
  const ColumnType type = batch->schema().columns[column];
  return type.is_variable() ? batch->offsets(column)[batch->rows()]
                            : batch->rows() * type.row_bytes();
}

// Fills one region of a batch from its start. Host parts that follow each other go up together.
class RegionWriter {
 public:
  RegionWriter(GpuLane& lane, std::byte* start) : lane_(lane), end_(start) {}

  void add(HostPart part) { pending_.push_back(part); }

  Async<> add(const std::byte* from, int gpu, std::size_t size, std::uint64_t shift) {
    co_await flush();
    if (gpu == lane_.gpu().ordinal) {
      lane_.stream().copy(end_, from, size);
    } else {
      lane_.stream().copy_from_peer(end_, from, gpu, size);
      lane_.gpu().traffic.peer_bytes += size;
    }
    if (shift != 0) {
      lane_.stream().add_to_each(reinterpret_cast<std::uint64_t*>(end_), size / kWord, shift);
    }
    end_ += size;
  }

  Async<> flush() {
    co_await lane_.upload(end_, pending_);
    for (const HostPart& part : std::exchange(pending_, {})) end_ += part.size;
  }

 private:
  GpuLane& lane_;
  std::byte* end_;
  std::vector<HostPart> pending_;
};

Async<> write_values(GpuLane& lane, std::span<const BatchPart> parts, std::size_t column,
                     std::byte* region) {
  RegionWriter writer(lane, region);
  for (const BatchPart& part : parts) {
    if (const auto* batch = std::get_if<Batch>(&part)) {
      writer.add({batch->values(column), bytes_in(part, column)});
      continue;
    }
    const auto& [from, rows, bytes] = std::get<DeviceSlice>(part);
    const std::byte* values = from.memory.get() + from.layout.values(column).start;
    co_await writer.add(values + bytes[column].begin, from.pool->gpu(), bytes[column].size(), 0);
  }
  co_await writer.flush();
}

// Each part supplies where its rows end.
Async<> write_offsets(GpuLane& lane, std::span<const BatchPart> parts, std::size_t column,
                      std::byte* region) {
  lane.stream().clear(region, kWord);
  RegionWriter writer(lane, region + kWord);
  std::uint64_t start = 0;
  for (const BatchPart& part : parts) {
    if (const auto* batch = std::get_if<Batch>(&part)) {
      writer.add({bytes_of(batch->offsets(column) + 1), batch->rows() * kWord, start});
    } else {
      const auto& [from, rows, bytes] = std::get<DeviceSlice>(part);
      const std::byte* offsets = from.memory.get() + from.layout.offsets(column).start;
      co_await writer.add(offsets + (rows.begin + 1) * kWord, from.pool->gpu(), rows.size() * kWord,
                          start - bytes[column].begin);
    }
    start += bytes_in(part, column);
  }
  co_await writer.flush();
}

BatchLayout layout_of(Schema schema, std::span<const BatchPart> parts) {
  std::uint64_t rows = 0;
  std::vector<std::uint64_t> bytes(schema.size);
  for (const BatchPart& part : parts) {
    rows += rows_in(part);
    for (std::size_t column = 0; column < schema.size; ++column) {
      bytes[column] += bytes_in(part, column);
    }
  }
  return {schema, rows, bytes};
}

Async<> write_parts(GpuLane& lane, std::span<const BatchPart> parts, const DeviceBatch& to) {
  for (const BatchPart& part : parts) {
    if (const auto* slice = std::get_if<DeviceSlice>(&part)) lane.hold(slice->batch.memory);
  }
  const BatchLayout& layout = to.layout;
  for (std::size_t column = 0; column < layout.schema().size; ++column) {
    co_await write_values(lane, parts, column, to.memory.get() + layout.values(column).start);
    if (!layout.schema().columns[column].is_variable()) continue;
    co_await write_offsets(lane, parts, column, to.memory.get() + layout.offsets(column).start);
  }
}

}  // namespace

DeviceSlice DeviceSlice::all_of(DeviceBatch batch) {
  std::vector<Partition> bytes(batch.layout.schema().size);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = {0, batch.layout.values(i).size};
  const Partition rows{0, batch.rows()};
  return {std::move(batch), rows, std::move(bytes)};
}

void DeviceSlice::extend(const DeviceSlice& next) {
  rows.end = next.rows.end;
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i].end = next.bytes[i].end;
}

DeviceBatch allocate_batch(GpuLane& lane, BatchLayout layout) {
  DeviceMemory memory = lane.allocate(layout.size());
  return {std::move(layout), std::move(memory), lane.gpu().pool.get()};
}

Async<DeviceBatch> assemble(GpuLane& lane, Schema schema, std::vector<BatchPart> parts) {
  std::erase_if(parts, [](const BatchPart& part) { return rows_in(part) == 0; });
  const auto* only = parts.size() == 1 ? std::get_if<DeviceSlice>(parts.data()) : nullptr;
  if (only != nullptr && only->batch.pool == lane.gpu().pool.get() &&
      only->rows.size() == only->batch.rows()) {
    lane.hold(only->batch.memory);
    co_return only->batch;
  }
  const DeviceBatch batch = allocate_batch(lane, layout_of(schema, parts));
  co_await write_parts(lane, parts, batch);
  co_return batch;
}

Async<std::vector<DeviceSlice>> cut(GpuLane& lane, const DeviceBatch& batch,
                                    std::span<const std::uint64_t> cuts) {
  const Schema schema = batch.layout.schema();
  const std::vector<ColumnView> columns = batch.columns();
  std::vector<GpuLane::Place> places;
  for (std::size_t column = 0; column < schema.size; ++column) {
    if (!schema.columns[column].is_variable()) continue;
    for (const std::uint64_t row : cuts) places.push_back({columns[column].offsets + row, kWord});
  }
  std::vector<std::uint64_t> fetched(places.size());
  co_await lane.fetch(places, fetched.data());

  std::vector<DeviceSlice> slices;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    DeviceSlice& slice = slices.emplace_back(DeviceSlice{batch, {cuts[i], cuts[i + 1]}, {}});
    std::size_t at = i;
    for (const ColumnType& type : columns_of(schema)) {
      if (type.is_variable()) {
        slice.bytes.push_back({fetched[at], fetched[at + 1]});
        at += cuts.size();
      } else {
        slice.bytes.push_back({cuts[i] * type.row_bytes(), cuts[i + 1] * type.row_bytes()});
      }
    }
  }
  co_return slices;
}

Async<std::vector<Batch>> download(GpuLane& lane, const DeviceBatch& batch,
                                   std::span<const std::uint64_t> cuts) {
  const Schema schema = batch.layout.schema();
  std::vector<DeviceSlice> found = co_await cut(lane, batch, cuts);
  std::vector<Batch> batches;
  for (DeviceSlice& slice : found) {
    const BatchPart part = slice;
    batches.emplace_back(layout_of(schema, {&part, 1}));
  }
  const std::vector<ColumnView> columns = batch.columns();
  for (std::size_t column = 0; column < schema.size && !found.empty(); ++column) {
    std::vector<HostPart> values;
    std::vector<HostPart> offsets;
    for (std::size_t i = 0; i < batches.size(); ++i) {
      const Partition bytes = found[i].bytes[column];
      values.push_back({batches[i].values(column), bytes.size()});
      if (!schema.columns[column].is_variable()) continue;
      batches[i].offsets(column)[0] = 0;
      offsets.push_back(
          {bytes_of(batches[i].offsets(column) + 1), batches[i].rows() * kWord, bytes.begin});
    }
    co_await lane.download(columns[column].values + found[0].bytes[column].begin, values);
    co_await lane.download(bytes_of(columns[column].offsets + cuts[0] + 1), offsets);
  }
  co_return batches;
}

std::uint64_t piece_count(const GpuLane& lane, const DeviceBatch& batch) {
  const std::size_t size = std::max(batch.layout.size(), batch.rows());  // a row may be empty
  return std::min(batch.rows(), divide_up(size, lane.gpu().tuning.batch_bytes));
}

Async<std::vector<Batch>> download(GpuLane& lane, const DeviceBatch& batch) {
  const std::uint64_t pieces = piece_count(lane, batch);
  std::vector<std::uint64_t> cuts;
  for (std::uint64_t i = 0; pieces != 0 && i <= pieces; ++i) {
    cuts.push_back(share_start(batch.rows(), pieces, i));
  }
  co_return co_await download(lane, batch, cuts);
}

Batch read_rows(const DeviceBatch& batch, Partition rows) {
  const Schema schema = batch.layout.schema();
  const std::vector<ColumnView> columns = batch.columns();
  std::vector<std::vector<std::uint64_t>> offsets(schema.size);
  std::vector<std::uint64_t> bytes(schema.size);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!schema.columns[i].is_variable()) continue;
    offsets[i].resize(rows.size() + 1);
    batch.pool->read(offsets[i].data(), columns[i].offsets + rows.begin, offsets[i].size() * kWord);
    bytes[i] = offsets[i].back() - offsets[i].front();
  }
  const BatchLayout layout(schema, rows.size(), bytes);
  Batch copy(layout);
  for (std::size_t i = 0; i < schema.size; ++i) {
    const std::uint64_t start =
        offsets[i].empty() ? rows.begin * schema.columns[i].row_bytes() : offsets[i].front();
    batch.pool->read(copy.values(i), columns[i].values + start, layout.values(i).size);
    std::ranges::transform(offsets[i], copy.offsets(i), [&](auto end) { return end - start; });
  }
  return copy;
}

Async<Buffer> encode_on_device(GpuLane& lane, const DeviceSlice& slice) {
  const std::vector<BatchPart> parts(1, slice);
  const DeviceBatch batch = allocate_batch(lane, layout_of(slice.batch.layout.schema(), parts));
  const std::size_t size = batch.layout.size();
  lane.stream().clear(batch.memory.get(), size);  // no stale memory goes on the network
  std::vector<std::byte> header(batch.layout.header().size);
  batch.layout.write_header(header.data());
  const std::vector<HostPart> header_part(1, {header.data(), header.size()});
  co_await lane.upload(batch.memory.get(), header_part);
  co_await write_parts(lane, parts, batch);
  lane.gpu().traffic.device_to_network_bytes += size;
  co_return Buffer::on_device(batch.memory, size);
}

}  // namespace hmr::detail
