// What the lanes of a warp do together.
//
// A lane whose lambda fails leaves the kernel at once, and a shuffle from it gives garbage. So
// wherever user code may have run, `leave_if_stopped` comes before the next shuffle.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>

#include <hmr/core/fail.hpp>
#include <hmr/core/stage.hpp>

namespace hmr::detail {

// A set of lanes has a bit for each.
using LaneMask = unsigned;
inline constexpr LaneMask kAllLanes = ~0U;

__device__ inline unsigned lane_id() { return threadIdx.x % kWarpLanes; }
__device__ inline unsigned warp_id() { return threadIdx.x / kWarpLanes; }
__device__ inline LaneMask lanes_below() { return (1U << lane_id()) - 1; }
__device__ inline LaneMask lanes_above() { return ~1U << lane_id(); }
__device__ inline unsigned first_lane(LaneMask lanes) { return __ffs(static_cast<int>(lanes)) - 1; }
__device__ inline unsigned last_lane(LaneMask lanes) { return 31 - __clz(static_cast<int>(lanes)); }

// All of `lanes` go on, or all leave the kernel.
__device__ inline void leave_if_stopped(LaneMask lanes = kAllLanes) {
  if (__ballot_sync(lanes, !block_has_stopped) != lanes) leave_kernel();
}

// The value that `source` holds, whatever constructors a T has or lacks.
template <class T>
__device__ T shuffle(const T& value, unsigned source, LaneMask lanes = kAllLanes) {
  std::uint32_t words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  for (std::uint32_t& word : words) word = __shfl_sync(lanes, word, static_cast<int>(source));
  T result = value;
  memcpy(static_cast<void*>(&result), words, sizeof(T));
  return result;
}

// Every lane gets the sum of the terms up to its own.
template <std::unsigned_integral T>
__device__ T inclusive_sum(T term) {
  // Where each lane has at most one row, as over a table's slots, a vote replaces the shuffles.
  if (__all_sync(kAllLanes, term <= 1)) {
    return __popc(__ballot_sync(kAllLanes, term != 0) & ~lanes_above());
  }
#pragma unroll
  for (unsigned distance = 1; distance < kWarpLanes; distance *= 2) {
    const T before = __shfl_up_sync(kAllLanes, term, distance);
    if (lane_id() >= distance) term += before;
  }
  return term;
}

// Lane 0 gets `f` over the values of all lanes, in their order.
template <class T, class F>
__device__ T fold_lanes(T value, const F& f) {
#pragma unroll 1
  for (unsigned distance = 1; distance < kWarpLanes; distance *= 2) {
    leave_if_stopped();
    const T next = detail::shuffle(value, lane_id() + distance);
    if (lane_id() % (2 * distance) == 0) value = detail::reduce_into(f, value, next);
  }
  return value;
}

// Every lane gets the result. `f` commutes, and never leaves the kernel.
template <class T, class F>
__device__ T all_reduce_lanes(T value, const F& f) {
#pragma unroll
  for (unsigned distance = 1; distance < kWarpLanes; distance *= 2) {
    value = f(value, __shfl_xor_sync(kAllLanes, value, static_cast<int>(distance)));
  }
  return value;
}

// `lanes` fall into groups, and `peers` is the caller's. The first lane of each group gets `f` over
// the group's values. In each round every second lane of a group hands its value on and retires.
template <class T, class F>
__device__ T fold_peers(LaneMask lanes, LaneMask peers, T value, const F& f) {
  unsigned rank = __popc(peers & lanes_below());
  LaneMask later = peers & lanes_above();
#pragma unroll 1
  for (; __any_sync(lanes, later != 0); rank /= 2) {
    leave_if_stopped(lanes);
    const T next = detail::shuffle(value, later != 0 ? first_lane(later) : lane_id(), lanes);
    const bool retires = rank % 2 != 0;
    const LaneMask retired = __ballot_sync(lanes, retires);
    if (!retires && later != 0) value = detail::reduce_into(f, value, next);
    later = retires ? 0 : later & ~retired;
  }
  return value;
}

// Each lane has some items, and `end` is the inclusive sum of their numbers. Finds the lane that
// has the item with this index, so that the items can be dealt evenly over the lanes.
__device__ inline unsigned owner_of(unsigned item, unsigned end) {
  unsigned owner = 0;
#pragma unroll
  for (unsigned step = kWarpLanes / 2; step != 0; step /= 2) {
    if (__shfl_sync(kAllLanes, end, static_cast<int>(owner + step - 1)) <= item) owner += step;
  }
  return owner;
}

// Each lane names an array to copy. Neighbouring lanes copy neighbouring elements, so the accesses
// coalesce. No source may be in a thread's local memory.
template <class Element>
__device__ void copy_arrays(Element* to, const Element* from, unsigned count) {
  const unsigned end = inclusive_sum(count);
  const unsigned total = shuffle(end, kWarpLanes - 1);
  // With these, an element's index among all is also its index in its own array.
  to -= end - count;
  from -= end - count;
#pragma unroll 1
  for (unsigned first = 0; first < total; first += kWarpLanes) {
    const unsigned i = first + lane_id();
    const unsigned owner = owner_of(i, end);
    Element* const target = detail::shuffle(to, owner);
    const Element* const source = detail::shuffle(from, owner);
    if (i < total) target[i] = source[i];
  }
}

}  // namespace hmr::detail
