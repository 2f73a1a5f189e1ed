// What all kernels share: their arguments, their shared memory, and a thread's place in the grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <hmr/abi/device_kernel.hpp>
#include <hmr/core/stage.hpp>
#include <hmr/cuda/warp.cuh>

// Without the 1, ptxas may spill registers to fit more blocks on a multiprocessor.
#define HMR_KERNEL static __global__ __launch_bounds__(::hmr::detail::kBlockThreads, 1) void
// The arguments lie in the constant bank, where reading them takes no register.
#define HMR_ARGUMENT const __grid_constant__

namespace hmr::detail {

// A stage as an argument. One with large captures lies in global memory instead.
template <class Stage>
struct Held {
  static constexpr bool kInline = sizeof(Stage) <= kStageArgumentBytes;
  std::conditional_t<kInline, Stage, const Stage*> stage;

  __device__ const Stage& operator*() const {
    if constexpr (kInline) {
      return stage;
    } else {
      return *stage;
    }
  }
};

template <class Column, class T>
struct ColumnsOf {
  Column all[kColumnCount<T> == 0 ? 1 : kColumnCount<T>];
};
template <class T>
using InputColumns = ColumnsOf<InputColumn, T>;
template <class T>
using OutputColumns = ColumnsOf<OutputColumn, T>;

// The runtime divides it, as DeviceTask::shared says.
extern __shared__ __align__(kSharedAlignment) std::byte shared_memory[];

// An access through the result takes a 32-bit address, and spares the arithmetic of a generic one.
template <class T>
__device__ T* known_to_be_shared(T* address) {
  __builtin_assume(__isShared(address));
  return address;
}

template <class T>
__device__ T* block_area(const DeviceTask& task) {
  return reinterpret_cast<T*>(shared_memory + task.shared.block_start);
}

__device__ inline std::byte* warp_area(const DeviceTask& task) {
  return shared_memory + task.shared.first_warp_start + warp_id() * task.shared.warp_bytes;
}

__device__ inline std::byte* lane_buffer(const DeviceTask& task, unsigned lane = lane_id()) {
  return warp_area(task) + lane * task.shared.lane_bytes;
}

__device__ inline unsigned block_warps() { return blockDim.x / kWarpLanes; }
__device__ inline std::uint64_t grid_thread() {
  return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline std::uint64_t grid_threads() { return std::uint64_t{gridDim.x} * blockDim.x; }
__device__ inline std::uint64_t grid_warp() { return grid_thread() / kWarpLanes; }
__device__ inline std::uint64_t grid_warps() { return grid_threads() / kWarpLanes; }

// Neighbouring threads take neighbouring items.
template <class Visit>
__device__ void for_each_in_block(unsigned items, const Visit& visit) {
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < items; i += blockDim.x) visit(i);
}

// Whether a thread of any block has failed, or has found too little room.
__device__ inline bool task_has_stopped(const DeviceStatus& status) {
  return static_cast<const volatile std::uint32_t&>(status.stopped) != 0;
}

// Abandons the task, which the runtime then runs again with more room.
[[noreturn]] __device__ inline void overflow(StopReason what) {
  atomicOr(&block_status->stopped, what);
  stop_block();
}

}  // namespace hmr::detail
