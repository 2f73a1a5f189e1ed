#pragma once

#include <cstdint>
#include <optional>

#include "gpu/device_batch.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// A kernel's input: the rows of a batch, or a range of integers. The stream slot holds its memory.
struct DeviceInput {
  std::uint64_t records = 0;
  std::int64_t first = 0;  // of a range
  std::optional<DeviceBatch> batch{};

  static DeviceInput of(const DeviceBatch& batch) { return {batch.rows(), 0, batch}; }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `value` throws for a range
  [[nodiscard]] const DeviceBatch& rows() const { return batch.value(); }
  // A record of a range counts as 8 bytes.
  [[nodiscard]] InputSize size() const {
    return {records, batch ? batch->layout.size() : records * sizeof(first)};
  }
};

// A source that can also make its records on a GPU. It is a base class beside Source.
class DeviceSource {
 public:
  // If this is false, `load` has the host read the source and uploads the records.
  [[nodiscard]] virtual bool has_kernels() const = 0;
  // Like a GPU's task, it may throw and be called again.
  virtual Async<DeviceInput> load_on_gpu(StreamSlot& stream_slot, Partition splits) const = 0;

 protected:
  ~DeviceSource() = default;
};

// Loads the records of a run of splits to the stream slot's GPU, as one input. Pieces of a stored
// dataset stay there for later phases.
Async<DeviceInput> load(StreamSlot& stream_slot, const Source& source, Partition splits);

// Like `load`, but lines and tables go up as they lie in their files, as one column of bytes. Only
// a kernel that knows the records' type can read that.
Async<DeviceInput> load_for_typed_kernel(StreamSlot& stream_slot, const Source& source,
                                         Partition splits);

}  // namespace hmr::detail
