#include "gpu/assemble.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

std::uint64_t rows_in(const BatchPart& part) {
  const auto* batch = std::get_if<Batch>(&part);
  return batch != nullptr ? batch->rows() : std::get<DeviceSlice>(part).rows.size();
}

bool has_column(const BatchPart& part, std::size_t column) {
  const auto* batch = std::get_if<Batch>(&part);
  return batch != nullptr ? batch->has(column)
                          : std::get<DeviceSlice>(part).batch.layout.has(column);
}

std::uint64_t bytes_in(const BatchPart& part, std::size_t column) {
  const auto* batch = std::get_if<Batch>(&part);
  return batch != nullptr ? value_bytes_of(*batch, column)
                          : std::get<DeviceSlice>(part).bytes[column].size();
}

bool has_rows_of(const BatchPart& part, std::size_t column, std::uint64_t row_bytes) {
  if (bytes_in(part, column) != rows_in(part) * row_bytes) return false;
  const auto* batch = std::get_if<Batch>(&part);
  if (batch == nullptr) return std::get<DeviceSlice>(part).batch.columns[column].offsets == nullptr;
  const std::span offsets(batch->offsets(column), batch->rows() + 1);
  const auto differs = [&](std::uint64_t start, std::uint64_t end) {
    return end - start != row_bytes;
  };
  return std::ranges::adjacent_find(offsets, differs) == offsets.end();
}

RowBytes common_row_bytes(const Gpu& gpu, std::span<const BatchPart> parts, std::size_t column) {
  if (parts.empty()) return 0;
  const std::uint64_t row_bytes = bytes_in(parts[0], column) / rows_in(parts[0]);
  std::atomic<bool> is_common = true;
  gpu.in_parallel(parts.size(), [&](std::size_t part) {
    if (is_common && !has_rows_of(parts[part], column, row_bytes)) is_common = false;
  });
  return is_common ? RowBytes(row_bytes) : std::nullopt;
}

// Collects the copies that fill a batch, in the order of their addresses, and merges them: one
// upload for each run of host parts, and one launch for all that this GPU can read.
class Transfers {
 public:
  explicit Transfers(StreamSlot& stream_slot) : stream_slot_(stream_slot) {}

  void add(std::byte* to, HostPart part) {
    // An upload is staged in windows of whole words from its start, and none may split an offset.
    const bool continues = !uploads_.empty() && to < uploads_.back().end + Buffer::kAlignment &&
                           (part.shift == 0 || (to - uploads_.back().start) % kWord == 0);
    if (!continues) {
      uploads_.push_back({to, to, {}});
    }
    Upload& upload = uploads_.back();
    upload.parts.push_back({nullptr, static_cast<std::size_t>(to - upload.end)});
    upload.parts.push_back(part);
    upload.end = to + part.size;
  }

  void add(Segment segment, int gpu) {
    if (gpu == stream_slot_.gpu().ordinal || segment.from == nullptr)
      return local_.push_back(segment);
    stream_slot_.gpu().traffic.peer_bytes += segment.bytes;
    if (std::ranges::count(stream_slot_.gpu().readable, gpu) != 0) return local_.push_back(segment);
    from_peers_.emplace_back(segment, gpu);
    if (segment.shift != 0)
      local_.push_back({segment.to, segment.to, segment.bytes, segment.shift});
  }

  // The uploads come first, since a gap that one of them bridges may hold a small device part.
  Async<> start() {
    for (const Upload& upload : uploads_) co_await stream_slot_.upload(upload.start, upload.parts);
    for (const auto& [segment, gpu] : from_peers_) {
      stream_slot_.stream().copy_from_peer(segment.to, segment.from, gpu, segment.bytes);
    }
    co_await stream_slot_.copy_segments(local_);
  }

 private:
  struct Upload {
    std::byte* start;
    std::byte* end;
    std::vector<HostPart> parts;
  };

  StreamSlot& stream_slot_;
  std::vector<Upload> uploads_;
  std::vector<std::pair<Segment, int>> from_peers_;
  std::vector<Segment> local_;
};

// Each part supplies the end offsets of its rows, and the first part also the leading zero.
void add_offsets(Transfers& transfers, std::span<const BatchPart> parts, std::size_t column,
                 std::byte* to) {
  std::uint64_t start = 0;
  for (const BatchPart& part : parts) {
    const std::size_t skipped = &part == parts.data() ? 0 : 1;
    const std::size_t size = (rows_in(part) + 1 - skipped) * kWord;
    if (const auto* batch = std::get_if<Batch>(&part)) {
      transfers.add(to,
                    {reinterpret_cast<std::byte*>(batch->offsets(column) + skipped), size, start});
    } else {
      const auto& slice = std::get<DeviceSlice>(part);
      Segment ends = slice.offsets_to(column, to, start);
      if (ends.from != nullptr) ends.from += skipped * kWord;
      ends.shift += skipped * ends.step;
      ends.bytes = size;
      transfers.add(ends, slice.batch.pool->gpu());
    }
    to += size;
    start += bytes_in(part, column);
  }
}

void add_values(Transfers& transfers, std::span<const BatchPart> parts, std::size_t column,
                std::byte* to) {
  for (const BatchPart& part : parts) {
    if (const auto* batch = std::get_if<Batch>(&part)) {
      transfers.add(to, {batch->values(column), bytes_in(part, column)});
    } else {
      const auto& slice = std::get<DeviceSlice>(part);
      transfers.add(slice.values_to(column, to), slice.batch.pool->gpu());
    }
    to += bytes_in(part, column);
  }
}

Async<DeviceBatch> copy_parts(StreamSlot& stream_slot, Schema schema,
                              std::span<const BatchPart> parts) {
  std::uint64_t rows = 0;
  std::vector<std::uint64_t> bytes(schema.size);
  for (const BatchPart& part : parts) {
    if (const auto* slice = std::get_if<DeviceSlice>(&part)) stream_slot.hold(slice->batch.memory);
    rows += rows_in(part);
    for (std::size_t i = 0; i < schema.size; ++i) bytes[i] += bytes_in(part, i);
  }
  std::vector<RowBytes> uniform(schema.size);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!std::ranges::all_of(parts, [&](const BatchPart& part) { return has_column(part, i); })) {
      bytes[i] = BatchLayout::kAbsent;
    } else if (schema.columns[i].is_variable()) {
      uniform[i] = common_row_bytes(stream_slot.gpu(), parts, i);
    }
  }
  const DeviceBatch batch = allocate_batch(stream_slot, {schema, rows, bytes}, uniform);
  Transfers transfers(stream_slot);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!batch.layout.has(i)) continue;
    const DeviceColumn& to = batch.columns[i];
    if (to.offsets != nullptr) {
      add_offsets(transfers, parts, i, reinterpret_cast<std::byte*>(to.offsets));
    }
    add_values(transfers, parts, i, to.values);
  }
  co_await transfers.start();
  co_return batch;
}

}  // namespace

Async<DeviceBatch> assemble(StreamSlot& stream_slot, Schema schema, std::vector<BatchPart> parts) {
  std::erase_if(parts, [](const BatchPart& part) { return rows_in(part) == 0; });
  const auto* only = parts.size() == 1 ? std::get_if<DeviceSlice>(parts.data()) : nullptr;
  if (only != nullptr && only->batch.pool == stream_slot.gpu().pool.get() &&
      only->rows.size() == only->batch.rows() && !only->batch.is_received) {
    stream_slot.hold(only->batch.memory);
    co_return only->batch;
  }
  co_return co_await copy_parts(stream_slot, schema, parts);
}

Async<DeviceBatch> shrink_to_fit(StreamSlot& stream_slot, DeviceBatch batch) {
  // Less than this is not worth a launch and a wait.
  const std::size_t least_gain = std::min(std::size_t{4} << 20, batch.pool->budget() / 64);
  const std::size_t needed = batch.layout.size();
  const bool is_tight = batch.allocated <= needed + std::max(needed, least_gain);
  if (batch.rows() == 0 || (is_tight && !batch.is_borrowed)) co_return batch;
  const std::vector<BatchPart> all(1, DeviceSlice::all_of(batch));
  const DeviceBatch copy = co_await copy_parts(stream_slot, batch.schema(), all);
  co_await stream_slot.drained();
  co_return copy;
}

}  // namespace hmr::detail
