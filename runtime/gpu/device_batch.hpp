// Batches in device memory, and parts of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hmr/abi/device_kernel.hpp>

#include "data/batch_layout.hpp"
#include "gpu/stream_slot.hpp"
#include "sched/partition.hpp"

namespace hmr::detail {

// The columns lie in one allocation. Each is aligned and padded to a cache line. A column that the
// layout leaves out can still be read by a kernel, but its content means nothing and is not copied.
struct DeviceBatch {
  BatchLayout layout;  // its layout on the host, which gives the columns' sizes
  std::vector<DeviceColumn> columns;
  std::size_t allocated;
  DeviceMemory memory;
  MemoryPool* pool;
  // Set if its memory belongs to other batches or to a cache, and the stream slot holds it. It must
  // then be copied before it is stored.
  bool is_borrowed = false;
  // Set if it came from the network. Its absent columns then have no memory for a kernel to read,
  // so `assemble` copies it.
  bool is_received = false;

  [[nodiscard]] std::size_t rows() const { return layout.rows(); }
  [[nodiscard]] Schema schema() const { return layout.schema(); }
  // Whether some column has rows of different lengths.
  [[nodiscard]] bool is_ragged() const;
  // Returns a copy that does not keep the memory from being evicted.
  [[nodiscard]] DeviceBatch without_memory() const;
};

struct BatchColumn {
  const DeviceBatch* batch;
  std::size_t column;
};

// Returns a borrowed batch of these columns, which have equally many rows. It leaves out the ones
// that are not `wanted`.
DeviceBatch borrow_columns(Schema schema, std::span<const BatchColumn> columns,
                           const ColumnSet& wanted = {});
// Appends `count` columns of `batch` from `first` on.
void list_columns(std::vector<BatchColumn>& list, const DeviceBatch& batch, std::size_t first,
                  std::size_t count);

// Leaves out the columns that are not `wanted`.
void prune_columns(DeviceBatch& batch, const ColumnSet& wanted);

// A range of rows of a batch, with the bytes that they take in each column.
struct DeviceSlice {
  DeviceBatch batch;
  Partition rows;
  std::vector<Partition> bytes;

  static DeviceSlice all_of(DeviceBatch batch);
  // Appends the slice that follows this one in its batch.
  void extend(const DeviceSlice& next);
  // Returns the layout of a host batch with these rows.
  [[nodiscard]] BatchLayout layout() const;

  // These describe the copy of one column on the device. `offsets_to` writes `start`, and then the
  // end offset of each row.
  [[nodiscard]] Segment values_to(std::size_t column, std::byte* to) const;
  [[nodiscard]] Segment offsets_to(std::size_t column, std::byte* to, std::uint64_t start) const;
};

// The bytes of every row of a column, if they are the same.
using RowBytes = std::optional<std::uint64_t>;

// Leaves the content unwritten. A variable column gets offsets unless `uniform` has its row bytes.
DeviceBatch allocate_batch(StreamSlot& stream_slot, BatchLayout layout,
                           std::span<const RowBytes> uniform = {});

DeviceBatch empty_batch(StreamSlot& stream_slot, Schema schema);

// Returns a slice from each of `cuts` to the next. It waits for the GPU only if the batch is
// ragged.
Async<std::vector<DeviceSlice>> cut(StreamSlot& stream_slot, const DeviceBatch& batch,
                                    std::span<const std::uint64_t> cuts);

// Returns the columns as the host has them, with offsets for every variable column.
Async<std::vector<ColumnView>> with_offsets(StreamSlot& stream_slot, const DeviceBatch& batch);

}  // namespace hmr::detail
