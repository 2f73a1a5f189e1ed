// Launches the runtime's own kernels, all of which loop over their items with the grid's stride.
#pragma once

#include <algorithm>
#include <cstdint>

#include <hmr/cuda/task.cuh>

#include "base/arithmetic.hpp"
#include "cuda/check.hpp"
#include "cuda/steps.hpp"

namespace hmr::detail::steps {

// Launches as many blocks, and as many threads in each, as are wanted and allowed.
template <class... Parameters, class... Arguments>
void launch_blocks(void (*kernel)(Parameters...), Queue queue, std::uint64_t wanted_blocks,
                   std::uint64_t wanted_threads, const Arguments&... arguments) {
  const auto blocks =
      static_cast<unsigned>(std::clamp<std::uint64_t>(wanted_blocks, 1, queue.most_blocks));
  const auto threads = static_cast<unsigned>(
      std::clamp<std::uint64_t>(round_up(wanted_threads, kWarpLanes), kWarpLanes, kBlockThreads));
  kernel<<<blocks, threads, 0, queue.stream>>>(arguments...);
  check_cuda(cudaGetLastError(), "cudaLaunchKernel");
}

// Launches a thread for each item, as far as the grid allows.
template <class... Parameters, class... Arguments>
void launch_over(void (*kernel)(Parameters...), Queue queue, std::uint64_t items,
                 const Arguments&... arguments) {
  launch_blocks(kernel, queue, divide_up(items, kBlockThreads), items, arguments...);
}

// Defines the `launch` that passes a Kernel to `entry`, with a thread for each of `items`. Both
// expressions may name `kernel`.
#define HMR_DEFINE_LAUNCH(Kernel, entry, items)    \
  template <>                                      \
  void launch(Queue queue, const Kernel& kernel) { \
    launch_over(entry, queue, items, kernel);      \
  }

template <class Visit>
__device__ void for_each_in_grid(std::uint64_t items, const Visit& visit) {
#pragma unroll 1
  for (std::uint64_t i = grid_thread(); i < items; i += grid_threads()) visit(i);
}

// Returns the first index below `count` for which `holds` is false. It must hold for all before.
template <class Holds>
__device__ std::uint64_t partition_point(std::uint64_t count, const Holds& holds) {
  std::uint64_t first = 0;
  while (count != 0) {
    const std::uint64_t half = count / 2;
    const bool is_before = holds(first + half);
    first += is_before ? half + 1 : 0;
    count = is_before ? count - half - 1 : half;
  }
  return first;
}

}  // namespace hmr::detail::steps
