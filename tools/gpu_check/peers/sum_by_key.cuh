// Sums by key in two ways, of which the faster counts: CUB's radix sort and segmented reduction,
// and a hash table that is sized for the number of keys, which HMR is not told.
#pragma once

#include <bit>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cuda/std/functional>

#include "../workloads.hpp"
#include "device.cuh"

namespace gpu_check {

using Words = DeviceArray<std::uint32_t>;

struct Key {
  std::uint32_t keys;
  __device__ std::uint32_t operator()(std::size_t i) const { return key(i, keys); }
};

struct Value {
  __device__ std::uint32_t operator()(std::size_t i) const { return value(i); }
};

// A slot is free while its key is zero.
struct Table {
  std::uint32_t* keys;
  std::uint32_t* sums;
  std::uint32_t slots;  // a power of two

  __device__ void add(std::uint32_t key, std::uint32_t term) const {
    for (std::uint32_t slot = __umulhi(key * 0x85ebca6bU, slots);;
         slot = (slot + 1) & (slots - 1)) {
      std::uint32_t owner = keys[slot];  // it never changes once it is set
      if (owner == 0) owner = atomicCAS(&keys[slot], 0, key);
      if (owner == 0 || owner == key) return void(atomicAdd(&sums[slot], term));
    }
  }

  __device__ void add_all(const uint4* keys, const uint4* terms, std::size_t quads) const {
    for (std::size_t i = grid_thread(); i < quads; i += grid_threads()) {
      const uint4 key = __ldcs(keys + i);  // streamed, so that the table stays in the cache
      const uint4 term = __ldcs(terms + i);
      add(key.x, term.x);
      add(key.y, term.y);
      add(key.z, term.z);
      add(key.w, term.w);
    }
  }
};

inline constexpr std::uint32_t kSharedSlots = 2048;

__global__ void hash_globally(const uint4* keys, const uint4* terms, std::size_t quads,
                              Table table) {
  table.add_all(keys, terms, quads);
}

__global__ void hash_in_blocks(const uint4* keys, const uint4* terms, std::size_t quads,
                               Table table) {
  __shared__ std::uint32_t own_keys[kSharedSlots];
  __shared__ std::uint32_t own_sums[kSharedSlots];
  for (unsigned i = threadIdx.x; i < kSharedSlots; i += kThreads) own_keys[i] = own_sums[i] = 0;
  __syncthreads();
  Table{own_keys, own_sums, kSharedSlots}.add_all(keys, terms, quads);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < kSharedSlots; i += kThreads) {
    if (own_keys[i] != 0) table.add(own_keys[i], own_sums[i]);
  }
}

__global__ void add_checksums(Table table, unsigned long long* total) {
  unsigned long long sum = 0;
  for (std::size_t i = grid_thread(); i < table.slots; i += grid_threads()) {
    if (table.keys[i] != 0) sum += checksum(table.keys[i], table.sums[i]);
  }
  sum = cub::BlockReduce<unsigned long long, kThreads>().Sum(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

// Times `fill`, which is given an empty table, together with the checksum of what it leaves there.
template <class Fill>
Outcome time_table(Workload load, Table table, const Fill& fill) {
  const DeviceArray<unsigned long long> total(1);
  const unsigned blocks = blocks_for(add_checksums, table.slots);
  Outcome outcome;
  outcome.seconds = load.time([&] {
    total.clear();
    check(cudaMemsetAsync(table.keys, 0, table.slots * sizeof(std::uint32_t)));
    check(cudaMemsetAsync(table.sums, 0, table.slots * sizeof(std::uint32_t)));
    fill();
    add_checksums<<<blocks, kThreads>>>(table, total.data());
    outcome.answer = {static_cast<double>(total.download()[0])};
  });
  return outcome;
}

inline Outcome sum_by_key(Workload load, bool has_many_keys) {
  const std::size_t count = load.bytes / (2 * sizeof(std::uint32_t));
  const std::uint32_t distinct = has_many_keys ? many_keys(count) : kFewKeys;
  const Words keys(count, Key{distinct});
  const Words terms(count, Value());
  const std::uint32_t slots = std::bit_ceil(distinct + distinct / 2);
  const Words table_keys(slots);
  const Words table_sums(slots);
  const Table table{table_keys.data(), table_sums.data(), slots};

  const auto hash = has_many_keys ? hash_globally : hash_in_blocks;
  const unsigned blocks = blocks_for(hash, count / 4);
  const Outcome hashed = time_table(load, table, [&] {
    hash<<<blocks, kThreads>>>(keys.as<uint4>(), terms.as<uint4>(), count / 4, table);
  });

  const Words sorted_keys(count);
  const Words sorted_terms(count);
  const Words runs(1);
  const Prepared sort([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data(), sorted_keys.data(),
                                           terms.data(), sorted_terms.data(), count);
  });
  const Prepared add_runs([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, sorted_keys.data(), table.keys,
                                          sorted_terms.data(), table.sums, runs.data(),
                                          cuda::std::plus<>(), count);
  });
  const Outcome sorted = time_table(load, table, [&] {
    sort();
    add_runs();
  });

  if (hashed.answer != sorted.answer) throw std::runtime_error("hashing and sorting disagree");
  return hashed.seconds < sorted.seconds ? hashed : sorted;
}

}  // namespace gpu_check
