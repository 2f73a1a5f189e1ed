// An Ordering as a GPU applies it. Different GPUs may use it at once.
#pragma once

#include <cstdint>
#include <optional>

#include "data/sort_rows.hpp"
#include "gpu/device_step.hpp"
#include "shuffle/shuffle.hpp"

namespace hmr::detail {

class DeviceOrdering {
 public:
  // `key_step` is set if the keys are computed. It must have a kernel if the ordering is used.
  DeviceOrdering(const Engine& engine, const KeyLayout& layout,
                 const std::optional<Step>& key_step);

  // Only this counts what a key function adds to counters, as on a CPU.
  Async<BucketSlices> route(const Splitters& splitters, StreamSlot& stream_slot,
                            const DeviceBatch& batch, std::uint64_t first_row);
  // If `batch` has more columns than `result`, its leading ones are dropped.
  Async<DeviceBatch> sort(StreamSlot& stream_slot, Schema result, const DeviceBatch& batch,
                          const ColumnSet& wanted);

 private:
  Async<DeviceKey> keys_of(StreamSlot& stream_slot, const DeviceBatch& batch, bool counts);

  KeyLayout layout_;
  std::optional<DeviceStep> key_step_;
};

}  // namespace hmr::detail
