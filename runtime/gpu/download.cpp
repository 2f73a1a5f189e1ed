#include "gpu/download.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"

namespace hmr::detail {
namespace {

// Writes the slices one after another in the host's layout, but for their headers.
Async<DeviceMemory> lay_out_as_on_host(StreamSlot& stream_slot, std::span<const DeviceSlice> slices,
                                       std::span<const BatchLayout> layouts) {
  std::size_t size = 0;
  for (const BatchLayout& layout : layouts) size += layout.size();
  const DeviceMemory memory = stream_slot.allocate(size);
  stream_slot.stream().clear(memory.get(), size);  // so that no stale memory is sent as padding
  std::vector<Segment> segments;
  std::byte* start = memory.get();
  for (std::size_t i = 0; i < slices.size(); ++i) {
    const BatchLayout& layout = layouts[i];
    for (std::size_t column = 0; column < layout.schema().size; ++column) {
      if (!layout.has(column)) continue;
      segments.push_back(slices[i].values_to(column, start + layout.values(column).start));
      if (!layout.schema().columns[column].is_variable()) continue;
      segments.push_back(slices[i].offsets_to(column, start + layout.offsets(column).start, 0));
    }
    start += layout.size();
  }
  co_await stream_slot.copy_segments(segments);
  co_return memory;
}

std::vector<BatchLayout> layouts_of(std::span<const DeviceSlice> slices) {
  std::vector<BatchLayout> layouts;
  layouts.reserve(slices.size());
  for (const DeviceSlice& slice : slices) layouts.push_back(slice.layout());
  return layouts;
}

}  // namespace

Async<std::vector<Batch>> download(StreamSlot& stream_slot, std::span<const DeviceSlice> slices) {
  const std::vector<BatchLayout> layouts = layouts_of(slices);
  // The copy on the device is made a part at a time, so that it takes little memory.
  const std::size_t most_bytes =
      std::min(stream_slot.gpu().tuning.staging_bytes, stream_slot.gpu().pool->budget() / 16);
  std::vector<Batch> batches;
  while (batches.size() < slices.size()) {
    const std::size_t first = batches.size();
    std::vector<HostPart> parts;
    for (std::size_t size = 0; batches.size() < slices.size() && size <= most_bytes;) {
      const BatchLayout& layout = layouts[batches.size()];
      const std::size_t header = layout.tags().start;
      parts.push_back({nullptr, header});
      parts.push_back(
          {batches.emplace_back(layout).bytes().data() + header, layout.size() - header});
      size += layout.size();
    }
    const std::size_t count = batches.size() - first;
    const DeviceMemory laid_out = co_await lay_out_as_on_host(
        stream_slot, slices.subspan(first, count), std::span(layouts).subspan(first, count));
    co_await stream_slot.download(laid_out.get(), parts);
    stream_slot.release(laid_out.get());
  }
  co_return batches;
}

std::uint64_t piece_count(const StreamSlot& stream_slot, const DeviceBatch& batch) {
  const std::size_t size = std::max(batch.layout.size(), batch.rows());  // a row may be empty
  return std::min(batch.rows(), divide_up(size, stream_slot.gpu().tuning.batch_bytes));
}

Async<std::vector<Batch>> download(StreamSlot& stream_slot, const DeviceBatch& batch) {
  const std::uint64_t pieces = piece_count(stream_slot, batch);
  std::vector<std::uint64_t> cuts;
  for (std::uint64_t i = 0; pieces != 0 && i <= pieces; ++i) {
    cuts.push_back(share_start(batch.rows(), pieces, i));
  }
  const std::vector<DeviceSlice> slices = co_await cut(stream_slot, batch, cuts);
  co_return co_await download(stream_slot, slices);
}

Batch read_rows(const DeviceSlice& slice) {
  const auto& [batch, rows, bytes] = slice;
  Batch copy(slice.layout());
  std::vector<HostRead> reads;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (!copy.has(i)) continue;
    const DeviceColumn& column = batch.columns[i];
    reads.push_back({copy.values(i), column.values + bytes[i].begin, bytes[i].size()});
    if (column.offsets == nullptr) continue;
    reads.push_back({copy.offsets(i), column.offsets + rows.begin, (rows.size() + 1) * kWord});
  }
  batch.pool->read(reads);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (!batch.schema().columns[i].is_variable() || !copy.has(i)) continue;
    const DeviceColumn& column = batch.columns[i];
    std::uint64_t* const offsets = copy.offsets(i);
    for (std::uint64_t row = 0; row <= rows.size(); ++row) {
      offsets[row] =
          column.offsets != nullptr ? offsets[row] - bytes[i].begin : row * column.row_bytes;
    }
  }
  return copy;
}

Batch read_rows(const DeviceBatch& batch, Partition rows) {
  DeviceSlice slice = DeviceSlice::all_of(batch);
  if (rows == slice.rows) return read_rows(slice);
  slice.rows = rows;
  std::vector<HostRead> bounds;
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    const DeviceColumn& column = batch.columns[i];
    slice.bytes[i] = {rows.begin * column.row_bytes, rows.end * column.row_bytes};
    if (column.offsets == nullptr) continue;
    bounds.push_back({&slice.bytes[i].begin, column.offsets + rows.begin, kWord});
    bounds.push_back({&slice.bytes[i].end, column.offsets + rows.end, kWord});
  }
  batch.pool->read(bounds);
  return read_rows(slice);
}

SliceReader::SliceReader(std::span<const DeviceSlice> slices) : all_(slices.front()) {
  // A copy of this size takes about as long as its latency.
  constexpr std::size_t kSmallSliceBytes = std::size_t{256} << 10;
  all_.extend(slices.back());
  fetches_all_ = all_.layout().size() < slices.size() * kSmallSliceBytes;
}

Batch SliceReader::read(const DeviceSlice& slice) {
  if (!fetches_all_) return read_rows(slice);
  std::unique_lock lock(mutex_);
  const Batch& fetched = fetched_ ? *fetched_ : fetched_.emplace(read_rows(all_));
  lock.unlock();
  return slice_rows(fetched, slice.rows.begin - all_.rows.begin, slice.rows.end - all_.rows.begin);
}

Async<std::vector<Buffer>> encode_on_device(StreamSlot& stream_slot,
                                            std::span<const DeviceSlice> slices) {
  const std::vector<BatchLayout> layouts = layouts_of(slices);
  const DeviceMemory memory = co_await lay_out_as_on_host(stream_slot, slices, layouts);
  std::vector<Buffer> encoded;
  std::vector<Segment> header_words;
  std::byte* start = memory.get();
  for (const BatchLayout& layout : layouts) {
    std::vector<std::uint64_t> header(layout.header().size / kWord);
    layout.write_header(reinterpret_cast<std::byte*>(header.data()));
    for (std::size_t i = 0; i < header.size(); ++i) {
      header_words.push_back({start + i * kWord, nullptr, kWord, header[i]});
    }
    encoded.push_back(Buffer::on_device(DeviceMemory(memory, start), layout.size()));
    stream_slot.gpu().traffic.device_to_network_bytes += layout.size();
    start += layout.size();
  }
  co_await stream_slot.copy_segments(header_words);
  co_return encoded;
}

DeviceBatch decode_on_device(MemoryPool& pool, Schema schema, const Buffer& encoded) {
  const Buffer header(std::min(BatchLayout::header_bytes(schema), encoded.size()));
  const HostRead read{header.data(), encoded.data(), header.size()};
  pool.read({&read, 1});
  const std::optional<BatchLayout> layout =
      BatchLayout::read_header(schema, header.text(), encoded.size());
  if (!layout) throw_damaged_batch();
  std::vector<DeviceColumn> columns;
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ColumnType type = schema.columns[i];
    std::byte* const offsets =
        type.is_variable() && layout->has(i) ? encoded.data() + layout->offsets(i).start : nullptr;
    columns.push_back({encoded.data() + layout->values(i).start,
                       reinterpret_cast<std::uint64_t*>(offsets),
                       type.is_variable() ? 0 : type.row_bytes()});
  }
  const DeviceMemory memory(std::make_shared<Buffer>(encoded), encoded.data());
  return {*layout, std::move(columns), encoded.size(), memory, &pool, false, true};
}

}  // namespace hmr::detail
