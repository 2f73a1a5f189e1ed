// A sort of pairs by CUB's radix sort, and a hash join. Both leave their result on the device, and
// their checksums are not timed.
#pragma once

#include <bit>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "sum_by_key.cuh"

namespace gpu_check {

template <class Term>
__global__ void add_terms(std::size_t count, Term term, unsigned long long* total) {
  unsigned long long sum = 0;
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) sum += term(i);
  atomicAdd(total, sum);
}

template <class Term>
double sum_of_terms(std::size_t count, Term term) {
  const DeviceArray<unsigned long long> total(1);
  total.clear();
  add_terms<<<blocks_for(add_terms<Term>, count + 1), kThreads>>>(count, term, total.data());
  return static_cast<double>(total.download()[0]);
}

struct SortKey {
  __device__ std::uint32_t operator()(std::size_t i) const { return sort_key(i); }
};

struct SortedTerm {
  const std::uint32_t* keys;
  const std::uint32_t* values;
  __device__ std::uint64_t operator()(std::size_t i) const {
    return sorted_checksum(keys[i], values[i], i);
  }
};

inline Outcome sort(Workload load) {
  const std::size_t count = load.bytes / (2 * sizeof(std::uint32_t));
  const Words keys(count, SortKey());
  const Words values(count, Value());
  const Words sorted_keys(count);
  const Words sorted_values(count);
  const Prepared sort_pairs([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data(), sorted_keys.data(),
                                           values.data(), sorted_values.data(), count);
  });
  const double seconds = load.time([&] {
    sort_pairs();
    wait_for_device();
  });
  return {seconds, {sum_of_terms(count, SortedTerm{sorted_keys.data(), sorted_values.data()})}};
}

// A slot holds a key and its row, and is free while it is zero. The keys are unique and not zero.
struct RowTable {
  unsigned long long* slots;
  std::uint32_t size;  // a power of two

  [[nodiscard]] __device__ std::uint32_t home(std::uint32_t key) const {
    return __umulhi(key * 0x85ebca6bU, size);
  }
};

struct Columns {
  std::uint32_t* keys;
  std::uint32_t* values;
  std::uint32_t* partners;  // the build side's values
};

__global__ void insert_rows(const std::uint32_t* keys, std::uint32_t count, RowTable table) {
  for (std::size_t row = grid_thread(); row < count; row += grid_threads()) {
    const unsigned long long entry = static_cast<unsigned long long>(keys[row]) << 32 | row;
    std::uint32_t slot = table.home(entry >> 32);
    while (atomicCAS(&table.slots[slot], 0, entry) != 0) slot = (slot + 1) & (table.size - 1);
  }
}

// One pass probes and writes. Each block reserves the place of its matches with one atomic, so
// their order is not that of the probe rows.
__global__ void probe_rows(Columns probe, std::uint32_t count, RowTable table, Columns out,
                           std::uint32_t* matches) {
  using Scan = cub::BlockScan<std::uint32_t, kThreads>;
  __shared__ Scan::TempStorage scan;
  __shared__ std::uint32_t start;
  for (std::size_t first = blockIdx.x * kThreads; first < count; first += grid_threads()) {
    const std::size_t row = first + threadIdx.x;
    const std::uint32_t key = row < count ? probe.keys[row] : 0;
    unsigned long long entry = 0;
    for (std::uint32_t slot = table.home(key); row < count; slot = (slot + 1) & (table.size - 1)) {
      entry = table.slots[slot];
      if (entry == 0 || entry >> 32 == key) break;
    }
    std::uint32_t before = 0;
    std::uint32_t found = 0;
    Scan(scan).ExclusiveSum(entry != 0 ? 1U : 0U, before, found);
    if (threadIdx.x == 0) start = atomicAdd(matches, found);
    __syncthreads();
    if (entry != 0) {
      out.keys[start + before] = key;
      out.values[start + before] = probe.values[row];
      out.partners[start + before] = probe.partners[static_cast<std::uint32_t>(entry)];
    }
    __syncthreads();
  }
}

struct BuildKey {
  __device__ std::uint32_t operator()(std::size_t i) const { return build_key(i); }
};
struct BuildValue {
  __device__ std::uint32_t operator()(std::size_t i) const { return value(~i); }
};
struct ProbeKey {
  std::uint64_t pairs;
  __device__ std::uint32_t operator()(std::size_t i) const { return probe_key(i, pairs); }
};
struct MatchTerm {
  Columns matches;
  __device__ std::uint64_t operator()(std::size_t i) const {
    return checksum(matches.keys[i], matches.values[i] << 8 | matches.partners[i]);
  }
};

inline Outcome join(Workload load) {
  const std::uint64_t pairs = load.bytes / (2 * sizeof(std::uint32_t));
  const Words build_keys(build_rows(pairs), BuildKey());
  const Words build_values(build_keys.size(), BuildValue());
  const Words keys(pairs - build_keys.size(), ProbeKey{pairs});
  const Words values(keys.size(), Value());
  const Words out_keys(keys.size());
  const Words out_values(keys.size());
  const Words out_partners(keys.size());
  const Columns out{out_keys.data(), out_values.data(), out_partners.data()};
  const DeviceArray<unsigned long long> slots(std::bit_ceil(2 * build_keys.size()));
  const RowTable table{slots.data(), static_cast<std::uint32_t>(slots.size())};
  const Words matches(1);
  const unsigned build_blocks = blocks_for(insert_rows, build_keys.size());
  const unsigned probe_blocks = blocks_for(probe_rows, keys.size());
  std::uint32_t count = 0;
  const double seconds = load.time([&] {
    slots.clear();
    matches.clear();
    insert_rows<<<build_blocks, kThreads>>>(build_keys.data(), build_keys.size(), table);
    probe_rows<<<probe_blocks, kThreads>>>({keys.data(), values.data(), build_values.data()},
                                           keys.size(), table, out, matches.data());
    count = matches.download()[0];
  });
  return {seconds, {sum_of_terms(count, MatchTerm{out})}};
}

}  // namespace gpu_check
