// Batches on a GPU. They have the host's layout, but for the header, which is left unwritten.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "data/batch.hpp"
#include "gpu/lane.hpp"
#include "sched/partition.hpp"

namespace hmr::detail {

struct DeviceBatch {
  BatchLayout layout;
  DeviceMemory memory;
  MemoryPool* pool;

  [[nodiscard]] std::size_t rows() const { return layout.rows(); }
  [[nodiscard]] std::vector<ColumnView> columns() const { return layout.columns_at(memory.get()); }
};

// Some neighbouring rows of a batch, with the bytes that they take in each column.
struct DeviceSlice {
  DeviceBatch batch;
  Partition rows;
  std::vector<Partition> bytes;

  static DeviceSlice all_of(DeviceBatch batch);
  // Takes in the slice that follows it in its batch.
  void extend(const DeviceSlice& next);
};

using BatchPart = std::variant<Batch, DeviceSlice>;

DeviceBatch allocate_batch(GpuLane& lane, BatchLayout layout);

// The parts' rows, in order, from the host or from any GPU of this rank.
Async<DeviceBatch> assemble(GpuLane& lane, Schema schema, std::vector<BatchPart> parts);

// A slice from each of `cuts` to the next.
Async<std::vector<DeviceSlice>> cut(GpuLane& lane, const DeviceBatch& batch,
                                    std::span<const std::uint64_t> cuts);
// The same on the host.
Async<std::vector<Batch>> download(GpuLane& lane, const DeviceBatch& batch,
                                   std::span<const std::uint64_t> cuts);
// How many batches of the size that a CPU makes it is worth.
std::uint64_t piece_count(const GpuLane& lane, const DeviceBatch& batch);
// All rows, in that many.
Async<std::vector<Batch>> download(GpuLane& lane, const DeviceBatch& batch);

// The slower way to the host, for any thread. It waits for the copy, but for no kernel.
Batch read_rows(const DeviceBatch& batch, Partition rows);

// The bytes of a whole batch, still on the device, for a transport that can send from there.
Async<Buffer> encode_on_device(GpuLane& lane, const DeviceSlice& slice);

}  // namespace hmr::detail
