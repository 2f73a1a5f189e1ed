// Shuffles a stored dataset for a physical operator. The rows of each bucket keep the order that
// they had in the dataset. The shuffles are collective, and free their input as they read it if
// they are its last owner.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "exec/operator_context.hpp"
#include "shuffle/shuffle.hpp"

namespace hmr::detail {

// Returns a multiple of the number of ranks: several buckets for each worker, and enough that a
// bucket fits in a worker's memory. If an input is partitioned finely enough, it returns that
// input's number, so that its pieces need not be cut again. If only GPUs will read the buckets,
// they are as few as their memory allows.
std::size_t choose_bucket_count(const OperatorContext& context, const OperatorInput& left,
                                const OperatorInput& right = {});

// Writes each row of the batch to its bucket. `first_row` is the batch's position in the dataset.
using RouteRows = std::function<void(const Batch&, std::uint64_t first_row, ShuffleWriter&)>;

// The same on a GPU, for a batch that has some rows.
using RouteOnGpu =
    std::function<Async<BucketSlices>(StreamSlot&, const DeviceBatch&, std::uint64_t first_row)>;

std::unique_ptr<Shuffle> shuffle_rows(const OperatorContext& context, StoredPtr data,
                                      BucketOwners owners, const RouteRows& route,
                                      const RouteOnGpu& on_gpus = {});

// An input that is partitioned by key already sends nothing to another rank.
std::unique_ptr<Shuffle> shuffle_by_key(const OperatorContext& context, OperatorInput input,
                                        const Keying& keying, std::size_t buckets);

// The GPU form of a phase whose tasks are the buckets of one shuffle, or of two alike. `make` is
// given a batch of each.
using MakeFromBuckets =
    std::function<Async<DeviceBatch>(StreamSlot&, Partition buckets, std::span<const DeviceBatch>)>;
GpuProducer read_buckets_on_gpus(const std::vector<Shuffle*>& shuffles,
                                 Shuffle::PartOrder part_order, MakeFromBuckets make);

}  // namespace hmr::detail
