#include <algorithm>
#include <cub/device/device_scan.cuh>

#include <hmr/cuda/task.cuh>

#include "base/arithmetic.hpp"
#include "cuda/check.hpp"
#include "cuda/steps.hpp"

namespace hmr::detail::steps {
namespace {

constexpr std::uint64_t kStretch = Stream::kTextStretch;
constexpr std::uint32_t kSharedBuckets = 4096;

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Queue queue, std::uint64_t items,
            Arguments... arguments) {
  const auto blocks = static_cast<unsigned>(
      std::clamp<std::uint64_t>(divide_up(items, kBlockThreads), 1, queue.most_blocks));
  kernel<<<blocks, kBlockThreads, 0, queue.stream>>>(arguments...);
  check_cuda(cudaGetLastError(), "cudaLaunchKernel");
}

HMR_KERNEL add_term(std::uint64_t* words, std::uint64_t count, std::uint64_t term) {
  for_each_in_grid(count, [&](std::uint64_t i) { words[i] += term; });
}

// A bit for each line end in one stretch of the text.
__device__ std::uint64_t line_ends(const std::byte* text, std::uint64_t size, char newline,
                                   std::uint64_t stretch) {
  const auto* vectors = reinterpret_cast<const uint4*>(text + stretch * kStretch);
  const unsigned newlines = 0x01010101U * static_cast<unsigned char>(newline);
  std::uint64_t ends = 0;
#pragma unroll
  for (unsigned i = 0; i < kStretch / sizeof(uint4); ++i) {
    const uint4 vector = vectors[i];
    const unsigned words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (unsigned j = 0; j < 4; ++j) {
      // The product adds up the four bytes, each of which has kept a different bit.
      const unsigned bits = (__vcmpeq4(words[j], newlines) & 0x08040201U) * 0x01010101U >> 24;
      ends |= std::uint64_t{bits} << (16 * i + 4 * j);
    }
  }
  const std::uint64_t left = size - stretch * kStretch;
  return left < kStretch ? ends & ((std::uint64_t{1} << left) - 1) : ends;
}

HMR_KERNEL count_ends(const std::byte* text, std::uint64_t size, char newline,
                      std::uint64_t* counts) {
  for_each_in_grid(divide_up(size, kStretch), [&](std::uint64_t stretch) {
    counts[stretch] = __popcll(line_ends(text, size, newline, stretch));
  });
}

HMR_KERNEL mark_ends(const std::byte* text, std::uint64_t size, char newline,
                     const std::uint64_t* sums, std::uint64_t* offsets) {
  if (grid_thread() == 0) offsets[0] = 0;
  for_each_in_grid(divide_up(size, kStretch), [&](std::uint64_t stretch) {
    std::uint64_t line = sums[stretch];
    for (std::uint64_t ends = line_ends(text, size, newline, stretch); ends != 0;
         ends &= ends - 1) {
      offsets[++line] = stretch * kStretch + __ffsll(static_cast<long long>(ends));
    }
  });
}

// A counting sort. Each block counts in shared memory, and then takes its room in every bucket with
// one atomic. Buckets too many for that are so many that global atomics seldom collide.
HMR_KERNEL group(const std::uint64_t* tags, std::uint32_t slots, std::uint32_t buckets,
                 std::uint32_t* cursors, std::uint32_t* order) {
  __shared__ std::uint32_t own[kSharedBuckets];
  const auto advance = [&](std::uint32_t* counters, std::uint32_t* list) {
    for_each_in_grid(slots, [&](std::uint64_t slot) {
      if (tags[slot] == 0) return;
      const std::uint32_t place = atomicAdd(counters + bucket_of(tags[slot], buckets), 1);
      if (list != nullptr) list[place] = static_cast<std::uint32_t>(slot);
    });
  };
  if (buckets > kSharedBuckets) return advance(cursors, order);

  for (unsigned i = threadIdx.x; i < buckets; i += kBlockThreads) own[i] = 0;
  __syncthreads();
  advance(own, nullptr);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < buckets; i += kBlockThreads) {
    own[i] = atomicAdd(cursors + i, own[i]);
  }
  __syncthreads();
  if (order != nullptr) advance(own, order);
}

}  // namespace

void exclusive_sums(Queue queue, std::uint64_t* words, std::uint64_t count, std::byte* scratch,
                    std::size_t& scratch_bytes) {
  check_cuda(cub::DeviceScan::ExclusiveSum(scratch, scratch_bytes, words, count, queue.stream),
             "cub::DeviceScan");
}

void add_to_each(Queue queue, std::uint64_t* words, std::uint64_t count, std::uint64_t term) {
  launch(add_term, queue, count, words, count, term);
}

void count_lines(Queue queue, const std::byte* text, std::uint64_t size, char newline,
                 std::uint64_t* counts) {
  launch(count_ends, queue, divide_up(size, kStretch), text, size, newline, counts);
}

void mark_lines(Queue queue, const std::byte* text, std::uint64_t size, char newline,
                const std::uint64_t* sums, std::uint64_t* offsets) {
  launch(mark_ends, queue, divide_up(size, kStretch), text, size, newline, sums, offsets);
}

void group_slots(Queue queue, const std::uint64_t* tags, std::uint32_t slots, std::uint32_t buckets,
                 std::uint32_t* cursors, std::uint32_t* order) {
  launch(group, queue, slots / 8, tags, slots, buckets, cursors, order);
}

}  // namespace hmr::detail::steps
