// Converts rows on a GPU into batches in the layout of the host and the network.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "data/batch.hpp"
#include "gpu/device_batch.hpp"

namespace hmr::detail {

// Returns a batch for each slice. They are laid out on the device, so that one copy brings many.
Async<std::vector<Batch>> download(StreamSlot& stream_slot, std::span<const DeviceSlice> slices);

// Returns the number of CPU-sized batches that `batch` amounts to.
std::uint64_t piece_count(const StreamSlot& stream_slot, const DeviceBatch& batch);
// Downloads all rows, as `piece_count` batches.
Async<std::vector<Batch>> download(StreamSlot& stream_slot, const DeviceBatch& batch);

// A slower download that any thread may call. It waits for the copy, but not for any kernel.
Batch read_rows(const DeviceSlice& slice);
Batch read_rows(const DeviceBatch& batch, Partition rows);

// Downloads a run of slices for CPU workers, one slice at a time. If the slices are small, the
// first call fetches them all, since separate copies would be dominated by latency.
class SliceReader {
 public:
  explicit SliceReader(std::span<const DeviceSlice> slices);

  // Any thread may call it.
  Batch read(const DeviceSlice& slice);

 private:
  DeviceSlice all_;
  bool fetches_all_;
  std::mutex mutex_;
  std::optional<Batch> fetched_;
};

// Encodes a batch for each slice in device memory, for a CUDA-aware transport. The buffers are
// complete once the stream has drained.
Async<std::vector<Buffer>> encode_on_device(StreamSlot& stream_slot,
                                            std::span<const DeviceSlice> slices);

// Returns the batch that another rank has encoded so, and the network has put in `pool`'s memory.
// Any thread may call it.
DeviceBatch decode_on_device(MemoryPool& pool, Schema schema, const Buffer& encoded);

}  // namespace hmr::detail
