// The kernels of count, sum and reduce. They write partial results, which the host folds.
#pragma once

#include <cstdint>
#include <new>

#include <hmr/core/reducers.hpp>
#include <hmr/cuda/atomics.cuh>
#include <hmr/cuda/feed.cuh>
#include <hmr/cuda/keep_views.cuh>
#include <hmr/cuda/row_writers.cuh>

namespace hmr::detail {

// Count and Sum commute, so a warp may take tiles from all over the input. A block writes one row.
template <class Stage, class Feed, class Sink>
HMR_KERNEL add_up(HMR_ARGUMENT Held<Stage> held, HMR_ARGUMENT DeviceTask task,
                  HMR_ARGUMENT typename Feed::Input input,
                  HMR_ARGUMENT OutputColumns<typename Sink::Written> output) {
  using Total = typename Sink::Written;
  __shared__ Total of_warps[kBlockThreads / kWarpLanes];

  Feed feed(enter_kernel(held, task), task, input);
  Total total = 0;
  feed.for_each_tile([&] {
    feed.push([&](const auto& record, unsigned /*i*/) {
      if constexpr (std::is_same_v<Sink, Count>) {
        ++total;
      } else {
        total = AddOrReport()(total, static_cast<Total>(record));
      }
    });
  });
  total = all_reduce_lanes(total, AddOrReport());
  if (lane_id() == 0) of_warps[warp_id()] = total;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < block_warps(); ++warp)
    total = AddOrReport()(total, of_warps[warp]);
  reinterpret_cast<Total*>(output.all[0].values)[blockIdx.x] = total;
}

// The reducer need not commute. So each warp folds one stretch of the input, tile by tile, and
// writes one row. A row of unknown size goes to DeviceTask::entries instead.
template <class Stage, class Feed, class T>
HMR_KERNEL fold_in_order(HMR_ARGUMENT Held<Stage> held, HMR_ARGUMENT DeviceTask task,
                         HMR_ARGUMENT typename Feed::Input input,
                         HMR_ARGUMENT OutputColumns<T> output) {
  const Stage& stage = enter_kernel(held, task);
  const T& identity = stage.sink.identity;
  const auto& f = stage.sink.f;
  Feed feed(stage, task, input);
  const std::uint64_t length = (feed.tiles() + grid_warps() - 1) / grid_warps();
  const std::uint64_t begin = grid_warp() * length;
  const std::uint64_t end = begin + length < feed.tiles() ? begin + length : feed.tiles();

  T total = identity;  // only that of lane 0 counts
#pragma unroll 1
  for (std::uint64_t tile = begin; tile < end; ++tile) {
    feed.load(tile);
    T own = identity;
    feed.push([&](const T& record, unsigned /*i*/) {
      own = reduce_into(f, own, record);
      keep_for_tile(own, task);
    });
    if constexpr (kHasViews<T>) __syncwarp();  // other lanes read what went to the arena
    own = fold_lanes(own, f);
    if (lane_id() != 0) continue;
    total = reduce_into(f, total, own);
    keep_for_task(total, task, feed);
  }

  if (lane_id() != 0) return;
  if constexpr (kVariableColumns<T> == 0) {
    Extents<T> place{{grid_warp()}};
    append_row(output.all, place, total);
  } else {
    keep_for_task(total, task, feed);  // it may still be the identity
    new (static_cast<T*>(task.entries) + grid_warp()) T(total);
  }
}

}  // namespace hmr::detail
