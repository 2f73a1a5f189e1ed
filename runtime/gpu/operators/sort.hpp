// Stable sorts of the rows of one batch on a GPU. An order is an array of row numbers in device
// memory. The results of these functions may still be in flight when they return.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/operators/gather.hpp"

namespace hmr::detail {

// The layout must suit GPUs.
DeviceKey key_of(const DeviceBatch& batch, const KeyLayout& layout);

// Waits for the GPU, and returns the range of a column's order words. There must be some rows.
Async<WordRange> measure_order_words(StreamSlot& stream_slot, KeyColumn column, std::uint64_t rows);

// There must be some rows.
Async<const std::uint32_t*> order_by_key(StreamSlot& stream_slot, const DeviceKey& key);

// If `batch` has more columns than `schema`, its leading ones are dropped.
Async<DeviceBatch> sort_by_key(StreamSlot& stream_slot, Schema schema, const DeviceBatch& batch,
                               const DeviceKey& key, const ColumnSet& wanted);

struct SortedNumbers {
  const std::uint32_t* numbers;
  const std::uint32_t* order;
};

// Sorts `count` numbers that are all below `limit`.
SortedNumbers sort_numbers(StreamSlot& stream_slot, std::uint32_t* numbers, std::uint64_t count,
                           std::uint64_t limit);

// Returns a slice for each bucket, of one new batch.
Async<std::vector<DeviceSlice>> partition_rows(StreamSlot& stream_slot, const DeviceBatch& batch,
                                               std::uint32_t* bucket_of_row, std::uint32_t buckets);

struct HashOrder {
  const std::uint32_t* order;
  ResultRows keys;  // for each key, its first position in `order` and the row there
};

// Sorts some rows as `hash_ordering` does on a CPU, starting from the order `before`, which may be
// null. If different keys have the same 64-bit hash, it throws DoesNotFit to leave them to a CPU.
Async<HashOrder> order_by_hash(StreamSlot& stream_slot, const DeviceKey& key,
                               const std::uint32_t* before);

}  // namespace hmr::detail
