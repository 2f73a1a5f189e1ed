#include "gpu/batch_sizes.hpp"

#include "base/arithmetic.hpp"

namespace hmr::detail {

BatchSizes::BatchSizes(Schema schema, std::uint64_t rows)
    : schema_(schema), rows_(rows), bytes_(schema.size), uniform_(schema.size) {
  if (rows > kMostDeviceRows) throw DoesNotFit();
}

void BatchSizes::set_row_bytes(std::size_t column, std::uint64_t bytes) {
  uniform_[column] = bytes;
  bytes_[column] = rows_ * bytes;
}

std::uint64_t* BatchSizes::measure(StreamSlot& stream_slot, std::size_t column) {
  auto* const offsets = stream_slot.allocate_array<std::uint64_t>(rows_ + 1);
  stream_slot.stream().clear(offsets, kWord);
  measured_.push_back({column, offsets});
  return offsets + 1;
}

Async<DeviceBatch> BatchSizes::allocate(StreamSlot& stream_slot) {
  const auto as_bytes = [](std::uint64_t* words) { return reinterpret_cast<std::byte*>(words); };
  std::vector<Segment> segments;
  if (!measured_.empty()) {
    auto* const totals = stream_slot.allocate_array<std::uint64_t>(measured_.size());
    for (const Measured& each : measured_) {
      stream_slot.run(ScanWords{each.offsets + 1, rows_});
      segments.push_back(
          {as_bytes(totals + segments.size()), as_bytes(each.offsets + rows_), kWord});
    }
    co_await stream_slot.copy_segments(segments);
    const std::vector<std::uint64_t> bytes =
        co_await stream_slot.download_array(totals, measured_.size());
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes_[measured_[i].column] = bytes[i];
  }

  const DeviceBatch batch = allocate_batch(stream_slot, {schema_, rows_, bytes_}, uniform_);
  segments.clear();
  for (const auto [column, offsets] : measured_) {
    segments.push_back(
        {as_bytes(batch.columns[column].offsets), as_bytes(offsets), (rows_ + 1) * kWord});
  }
  co_await stream_slot.copy_segments(segments);
  co_return batch;
}

}  // namespace hmr::detail
