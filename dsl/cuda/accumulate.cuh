// The kernel of accumulate. Sums that fit are gathered in shared memory first, in as many copies as
// there is room for, so that the threads of a warp seldom add to the same word.
#pragma once

#include <cstddef>
#include <cstdint>

#include <hmr/cuda/feed.cuh>

namespace hmr::detail {

// Six blocks with this much fit on a multiprocessor of an H100, and four on one of an A100.
inline constexpr std::size_t kSharedSumBytes = std::size_t{36} << 10;

// The copies of a sum lie side by side, and so in different banks.
struct AtomicAdd {
  unsigned copy_bits = 0;

  template <class T>
  __device__ void operator()(T* sums, std::size_t index, T term) const {
    T* const sum = sums + (index << copy_bits);
    if constexpr (std::is_floating_point_v<T>) {
      atomicAdd(sum, term);
    } else {
      using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
      atomicAdd(reinterpret_cast<Word*>(sum), static_cast<Word>(term));
    }
  }
};

// DeviceTask::entries are the sums, and start at zero.
template <class Stage, class Feed, class T>
HMR_KERNEL accumulate_sums(HMR_ARGUMENT Held<Stage> stage, HMR_ARGUMENT DeviceTask task,
                           HMR_ARGUMENT typename Feed::Input input, HMR_ARGUMENT NoColumns) {
  constexpr std::size_t kRoom = kSharedSumBytes / sizeof(T);
  __shared__ T shared[kRoom];
  const auto& sink = (*stage).sink;
  T* const totals = static_cast<T*>(task.entries);

  const unsigned shared_sums = sink.size <= kRoom ? static_cast<unsigned>(sink.size) : 0;
  unsigned copy_bits = 0;
  while (shared_sums != 0 && 2U << copy_bits <= kBlockThreads &&
         shared_sums << copy_bits <= kRoom / 2) {
    ++copy_bits;
  }
  const unsigned copies = 1U << copy_bits;
  for (unsigned i = threadIdx.x; i < shared_sums * copies; i += kBlockThreads) shared[i] = 0;
  enter_kernel(task);

  const Feed feed(*stage, task, input);
  const auto add_all = [&](T* sums, AtomicAdd add) {
    Accumulator<T, AtomicAdd> accumulator(sums, sink.size, add);
    for_each_in_grid(feed.packs(), [&](std::uint64_t pack) {
      feed.push(pack, [&](const auto& record, unsigned /*lane*/) { sink.f(record, accumulator); });
    });
  };
  // Two calls, so that each knows the address space of its atomics.
  if (shared_sums == 0) return add_all(totals, {});
  add_all(shared + threadIdx.x % copies, {copy_bits});
  __syncthreads();

  for (unsigned index = threadIdx.x; index < shared_sums; index += kBlockThreads) {
    T sum = 0;
    for (unsigned i = 0; i < copies; ++i) {
      sum = add_wrapping(sum, shared[index * copies + ((index + i) & (copies - 1))]);
    }
    if (sum != 0) AtomicAdd()(totals, index, sum);
  }
}

}  // namespace hmr::detail
