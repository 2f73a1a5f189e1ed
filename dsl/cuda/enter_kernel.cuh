// The prologue of every kernel. It copies a stage's small captures into shared memory, since a
// lambda often reads a whole vector of centres or weights for every record.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <hmr/cuda/device_library.cuh>
#include <hmr/cuda/task.cuh>

namespace hmr::detail {

// How a captured view or container appears in CUDA code.
template <class T>
concept DeviceView = View<T> || kIsA<T, DeviceVector> || std::same_as<T, DeviceString>;

template <class T>
constexpr bool holds_device_views() {
  if constexpr (std::is_const_v<T>) {
    return holds_device_views<std::remove_const_t<T>>();
  } else if constexpr (Scalar<T> || kIsText<T> || DeviceView<T>) {
    return DeviceView<T>;
  } else if constexpr (Array<T>) {
    return holds_device_views<typename ArrayShape<T>::Element>();
  } else {
    bool any = false;
    for_each_part_type<T>(
        [&]<class Part>(std::type_identity<Part>) { any |= holds_device_views<Part>(); });
    return any;
  }
}

// Looks at the members that for_each_argument visits.
template <class Part>
constexpr bool captures_views() {
  bool any = false;
  if constexpr (requires { &Part::sink; }) {
    any = captures_views<decltype(Part::steps)>() || captures_views<decltype(Part::sink)>();
  }
  if constexpr (requires { &Part::before; }) any |= captures_views<decltype(Part::before)>();
  if constexpr (requires { &Part::f; }) any |= holds_device_views<decltype(Part::f)>();
  if constexpr (requires { &Part::argument; })
    any |= holds_device_views<decltype(Part::argument)>();
  return any;
}

// The bytes that a copy of the stage takes in shared memory. A stage of plain numbers needs none,
// and stays among the arguments. But a view that a reducer keeps must not point there: CUDA takes
// such an address for a global one, though it dies with the kernel.
template <class Stage>
constexpr std::uint32_t shared_stage_bytes() {
  if constexpr (requires { &Stage::sink; }) {
    using Sink = decltype(Stage::sink);
    constexpr bool kKeepsViews =
        !kIsA<Sink, Store> && !kIsA<Sink, Accumulate> && kHasViews<typename Sink::Written>;
    const bool gains = captures_views<Stage>() || !Held<Stage>::kInline || kKeepsViews;
    return gains && sizeof(Stage) <= kMostSharedStageBytes ? sizeof(Stage) : 0;
  } else {
    return 0;
  }
}

template <class Unit>
__device__ void copy_in_block(std::byte* to, const void* from, unsigned bytes) {
  for_each_in_block((bytes + sizeof(Unit) - 1) / sizeof(Unit), [&](unsigned i) {
    reinterpret_cast<Unit*>(to)[i] = static_cast<const Unit*>(from)[i];
  });
}

// The stage and its captures have been copied. This makes their views point at the copies.
__device__ inline void relocate(const CapturedBlock& block, std::byte* copy) {
  if (threadIdx.x == 0) *reinterpret_cast<std::byte**>(shared_memory + block.pointer_at) = copy;
  const auto* positions = reinterpret_cast<const std::uint32_t*>(block.address + block.bytes);
  for_each_in_block(block.inner_pointers, [&](unsigned i) {
    auto& pointer = *reinterpret_cast<const std::byte**>(copy + positions[i]);
    pointer = copy + (pointer - block.address);
  });
}

// All threads of a block call this first. It ends with a barrier, and gives the stage to use.
template <class Stage>
__device__ const Stage& enter_kernel(const Held<Stage>& held, const DeviceTask& task) {
  if (threadIdx.x == 0) {
    block_status = task.status;
    block_has_stopped = task_has_stopped(*task.status);  // in an earlier kernel, perhaps
  }
  if (lane_id() == 0) warp_is_repeating[warp_id()] = false;
  constexpr std::uint32_t kSharedBytes = shared_stage_bytes<Stage>();
  if constexpr (kSharedBytes != 0) {
    using Unit = std::conditional_t<alignof(Stage) >= 4, std::uint32_t, std::byte>;
    copy_in_block<Unit>(shared_memory, &*held, kSharedBytes);
    const SharedLayout& layout = task.shared;
#pragma unroll 1
    for (unsigned i = 0; i < layout.capture_count; ++i) {
      const auto& [block, start] = layout.captures[i];
      copy_in_block<uint4>(shared_memory + start, block.address, block.bytes);
    }
    __syncthreads();
#pragma unroll 1
    for (unsigned i = 0; i < layout.capture_count; ++i) {
      relocate(layout.captures[i].block, shared_memory + layout.captures[i].start);
    }
  }
  __syncthreads();
  leave_if_stopped();
  if constexpr (kSharedBytes != 0) {
    return *reinterpret_cast<const Stage*>(shared_memory);
  } else {
    return *held;
  }
}

}  // namespace hmr::detail
