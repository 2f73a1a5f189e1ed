#include "gpu/device_batch.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {

bool DeviceBatch::is_ragged() const {
  return std::ranges::any_of(columns, [](const DeviceColumn& each) { return each.offsets; });
}

DeviceBatch DeviceBatch::without_memory() const {
  return {layout, columns, allocated, nullptr, pool};
}

DeviceBatch borrow_columns(Schema schema, std::span<const BatchColumn> columns,
                           const ColumnSet& wanted) {
  DeviceBatch borrowed = *columns.front().batch;
  borrowed.is_borrowed = true;
  borrowed.columns.clear();
  std::vector<std::uint64_t> bytes;
  for (const auto [batch, column] : columns) {
    borrowed.columns.push_back(batch->columns[column]);
    bytes.push_back(batch->layout.has(column) ? batch->layout.values(column).size
                                              : BatchLayout::kAbsent);
  }
  borrowed.layout = {schema, borrowed.rows(), bytes};
  prune_columns(borrowed, wanted);
  return borrowed;
}

void list_columns(std::vector<BatchColumn>& list, const DeviceBatch& batch, std::size_t first,
                  std::size_t count) {
  for (std::size_t column = first; column < first + count; ++column) {
    list.push_back({&batch, column});
  }
}

void prune_columns(DeviceBatch& batch, const ColumnSet& wanted) {
  if (wanted.has_all()) return;
  std::vector<std::uint64_t> bytes(batch.columns.size(), BatchLayout::kAbsent);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (wanted.has(i) && batch.layout.has(i)) {
      bytes[i] = batch.layout.values(i).size;
    } else if (batch.schema().columns[i].is_variable()) {
      batch.columns[i] = {batch.columns[i].values, nullptr, 0};
    }
  }
  batch.layout = {batch.schema(), batch.rows(), bytes};
}

DeviceSlice DeviceSlice::all_of(DeviceBatch batch) {
  std::vector<Partition> bytes(batch.columns.size());
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = {0, batch.layout.values(i).size};
  const Partition rows{0, batch.rows()};
  return {std::move(batch), rows, std::move(bytes)};
}

void DeviceSlice::extend(const DeviceSlice& next) {
  rows.end = next.rows.end;
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i].end = next.bytes[i].end;
}

BatchLayout DeviceSlice::layout() const {
  std::vector<std::uint64_t> sizes(bytes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = batch.layout.has(i) ? bytes[i].size() : BatchLayout::kAbsent;
  }
  return {batch.schema(), rows.size(), sizes};
}

Segment DeviceSlice::values_to(std::size_t column, std::byte* to) const {
  return {to, batch.columns[column].values + bytes[column].begin, bytes[column].size()};
}

Segment DeviceSlice::offsets_to(std::size_t column, std::byte* to, std::uint64_t start) const {
  const DeviceColumn& from = batch.columns[column];
  const std::uint64_t size = (rows.size() + 1) * kWord;
  if (from.offsets == nullptr) return {to, nullptr, size, start, from.row_bytes};
  return {to, reinterpret_cast<const std::byte*>(from.offsets + rows.begin), size,
          start - bytes[column].begin};
}

DeviceBatch allocate_batch(StreamSlot& stream_slot, BatchLayout layout,
                           std::span<const RowBytes> uniform) {
  const Schema schema = layout.schema();
  const auto row_bytes_of = [&](std::size_t column) -> RowBytes {
    if (!schema.columns[column].is_variable()) return schema.columns[column].row_bytes();
    if (!layout.has(column)) return 0;
    return uniform.empty() ? std::nullopt : uniform[column];
  };
  const auto padded = [](BatchLayout::Region region) {
    return round_up(region.size, Buffer::kAlignment);
  };
  std::size_t size = 0;
  std::size_t zeros = 0;  // come first, and serve for all the absent columns
  for (std::size_t i = 0; i < schema.size; ++i) {
    size += (row_bytes_of(i) ? 0 : padded(layout.offsets(i))) + padded(layout.values(i));
    if (layout.has(i)) continue;
    zeros = std::max(zeros, padded({0, layout.rows() * row_bytes_of(i).value_or(0)}));
  }
  size += zeros;
  DeviceMemory memory = stream_slot.allocate(size);
  stream_slot.stream().clear(memory.get(), zeros);
  std::vector<DeviceColumn> columns(schema.size);
  std::byte* next = memory.get() + zeros;
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (const RowBytes row_bytes = row_bytes_of(i)) {
      columns[i].row_bytes = *row_bytes;
    } else {
      columns[i].offsets = reinterpret_cast<std::uint64_t*>(next);
      next += padded(layout.offsets(i));
    }
    columns[i].values = layout.has(i) ? next : memory.get();
    next += padded(layout.values(i));
  }
  return {std::move(layout), std::move(columns), size, std::move(memory),
          stream_slot.gpu().pool.get()};
}

DeviceBatch empty_batch(StreamSlot& stream_slot, Schema schema) {
  return allocate_batch(stream_slot, {schema, 0}, std::vector<RowBytes>(schema.size, 0));
}

Async<std::vector<DeviceSlice>> cut(StreamSlot& stream_slot, const DeviceBatch& batch,
                                    std::span<const std::uint64_t> cuts) {
  if (cuts.size() == 2 && cuts[0] == 0 && cuts[1] == batch.rows()) {
    co_return std::vector(1, DeviceSlice::all_of(batch));
  }
  std::vector<std::uint64_t> fetched;
  if (batch.is_ragged() && batch.pool != stream_slot.gpu().pool.get()) {
    // This GPU's kernels may have no access to the other's memory.
    fetched.resize(batch.columns.size() * cuts.size());
    std::vector<HostRead> reads;
    for (const DeviceColumn& column : batch.columns) {
      for (std::size_t i = 0; column.offsets != nullptr && i < cuts.size(); ++i) {
        reads.push_back({&fetched[reads.size()], column.offsets + cuts[i], kWord});
      }
    }
    batch.pool->read(reads);
  } else if (batch.is_ragged()) {
    auto* const gathered =
        stream_slot.allocate_array<std::uint64_t>(batch.columns.size() * cuts.size());
    std::vector<Segment> words;
    for (const DeviceColumn& column : batch.columns) {
      for (std::size_t i = 0; column.offsets != nullptr && i < cuts.size(); ++i) {
        words.push_back({reinterpret_cast<std::byte*>(gathered + words.size()),
                         reinterpret_cast<const std::byte*>(column.offsets + cuts[i]), kWord});
      }
    }
    co_await stream_slot.copy_segments(words);
    fetched = co_await stream_slot.download_array(gathered, words.size());
  }

  std::vector<DeviceSlice> slices;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    DeviceSlice& slice = slices.emplace_back(DeviceSlice{batch, {cuts[i], cuts[i + 1]}, {}});
    std::size_t at = i;
    for (const DeviceColumn& column : batch.columns) {
      if (column.offsets != nullptr) {
        slice.bytes.push_back({fetched[at], fetched[at + 1]});
        at += cuts.size();
      } else {
        slice.bytes.push_back({cuts[i] * column.row_bytes, cuts[i + 1] * column.row_bytes});
      }
    }
  }
  co_return slices;
}

Async<std::vector<ColumnView>> with_offsets(StreamSlot& stream_slot, const DeviceBatch& batch) {
  const DeviceSlice all = DeviceSlice::all_of(batch);
  std::vector<ColumnView> views;
  std::vector<Segment> missing;
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    std::uint64_t* offsets = batch.columns[i].offsets;
    if (offsets == nullptr && batch.schema().columns[i].is_variable()) {
      offsets = stream_slot.allocate_array<std::uint64_t>(batch.rows() + 1);
      missing.push_back(all.offsets_to(i, reinterpret_cast<std::byte*>(offsets), 0));
    }
    views.push_back({batch.columns[i].values, offsets});
  }
  co_await stream_slot.copy_segments(missing);
  co_return views;
}

}  // namespace hmr::detail
