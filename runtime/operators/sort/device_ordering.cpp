#include "operators/sort/device_ordering.hpp"

#include <utility>
#include <vector>

#include "device/variants.hpp"
#include "gpu/operators/sort.hpp"

namespace hmr::detail {

DeviceOrdering::DeviceOrdering(const Engine& engine, const KeyLayout& layout,
                               const std::optional<Step>& key_step)
    : layout_(layout) {
  if (key_step && find_device_kernel(*key_step->kernel) != nullptr) {
    key_step_.emplace(*key_step, engine.gpu_executors().size());
  }
}

Async<DeviceKey> DeviceOrdering::keys_of(StreamSlot& stream_slot, const DeviceBatch& batch,
                                         bool counts) {
  if (!key_step_) co_return key_of(batch, layout_);
  const CounterDeltas before = stream_slot.deltas();
  const DeviceInput input = DeviceInput::of(batch);
  const DeviceOutput keys = co_await key_step_->run(stream_slot, input, 0);
  if (!counts) stream_slot.deltas() = before;
  co_return key_of(keys.batch, layout_);
}

Async<BucketSlices> DeviceOrdering::route(const Splitters& splitters, StreamSlot& stream_slot,
                                          const DeviceBatch& batch, std::uint64_t first_row) {
  const DeviceKey key = co_await keys_of(stream_slot, batch, true);
  if (splitters.rows().rows() == 0) co_return BucketSlices::all_of(batch);
  std::vector<BatchPart> parts(1, splitters.rows());
  const DeviceBatch splitter_rows =
      co_await assemble(stream_slot, batch.schema(), std::move(parts));
  const DeviceKey splitter_keys = co_await keys_of(stream_slot, splitter_rows, false);
  const std::uint64_t* const positions = co_await stream_slot.upload_array(splitters.positions());
  auto* const range_of_row = stream_slot.allocate_array<std::uint32_t>(batch.rows());
  stream_slot.run(FindRangeBuckets{key, first_row, splitter_keys, positions, range_of_row});
  BucketSlices routed;
  routed.slices =
      co_await partition_rows(stream_slot, batch, range_of_row, splitter_rows.rows() + 1);
  co_return routed;
}

Async<DeviceBatch> DeviceOrdering::sort(StreamSlot& stream_slot, Schema result,
                                        const DeviceBatch& batch, const ColumnSet& wanted) {
  if (batch.rows() == 0) co_return empty_batch(stream_slot, result);
  const DeviceKey key = co_await keys_of(stream_slot, batch, false);
  co_return co_await sort_by_key(stream_slot, result, batch, key, wanted);
}

}  // namespace hmr::detail
