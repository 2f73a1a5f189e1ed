// Turns rows on a GPU into batches as the host and the network know them.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "data/batch.hpp"
#include "gpu/device_batch.hpp"

namespace hmr::detail {

// A batch for each slice. They are laid out on the device, so that one copy brings many.
Async<std::vector<Batch>> download(StreamSlot& stream_slot, std::span<const DeviceSlice> slices);

// How many batches of the size that a CPU makes it is worth.
std::uint64_t piece_count(const StreamSlot& stream_slot, const DeviceBatch& batch);
// All rows, in that many.
Async<std::vector<Batch>> download(StreamSlot& stream_slot, const DeviceBatch& batch);

// The slower way to the host, for any thread. It waits for the copy, but for no kernel.
Batch read_rows(const DeviceSlice& slice);
Batch read_rows(const DeviceBatch& batch, Partition rows);

// Gives CPU workers the rows of some neighbouring slices, one slice at a time. If those are small,
// the first call fetches them all, since a copy of each would be mostly waiting.
class SliceReader {
 public:
  explicit SliceReader(std::span<const DeviceSlice> slices);

  // From any thread.
  Batch read(const DeviceSlice& slice);

 private:
  DeviceSlice all_;
  bool fetches_all_;
  std::mutex mutex_;
  std::optional<Batch> fetched_;
};

// The bytes of a batch for each slice, still on the device, for a transport that can send from
// there. They are complete once the lane has drained.
Async<std::vector<Buffer>> encode_on_device(StreamSlot& stream_slot,
                                            std::span<const DeviceSlice> slices);

}  // namespace hmr::detail
