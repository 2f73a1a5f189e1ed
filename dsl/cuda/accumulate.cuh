// The kernel of accumulate. It adds to copies of the sums in shared memory, with plain loads and
// stores, and adds those to the totals when it ends. SumsLayout says how many copies there are.
//
// If each lane has a copy, it just adds. Otherwise a lane collects terms for consecutive indices
// into a run, and the warp adds one lane's run at a time, a term to a lane. No two lanes then meet
// on a sum or in a bank, whether the lambda adds a span or loops over its elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <hmr/core/reducers.hpp>
#include <hmr/cuda/atomics.cuh>
#include <hmr/cuda/feed.cuh>

namespace hmr::detail {

// Runs up to this length would leave most lanes idle, so all lanes add theirs at once.
inline constexpr unsigned kShortRun = 4;

// Where a warp adds its runs.
template <class T>
struct RunTarget {
  T* sums;
  unsigned* lock;  // to be taken first; null if the warp has it or needs none
  bool is_global;
};

__device__ inline void take_lock(unsigned* lock) {
  if (lane_id() == 0) {
    while (*static_cast<volatile unsigned*>(lock) != 0 || atomicExch(lock, 1) != 0) {
      if (block_has_stopped) break;  // its holder may have left
      __nanosleep(50);
    }
    __threadfence_block();
  }
  __syncwarp();
  leave_if_stopped();
}

// Adds the runs of all lanes. A lane calls it when its next term does not continue its run, and
// again and again once its lambda has returned, until that of every lane has. So all 32 lanes take
// part in every call. It is not inlined, so that they all reach the same instructions.
template <class T>
__device__ __noinline__ bool add_runs(RunTarget<T> target, const T* first_run, unsigned stride,
                                      unsigned start, unsigned length, bool has_returned) {
  __syncwarp();
  leave_if_stopped();
  if (target.lock != nullptr) take_lock(target.lock);
  const auto add = [&](unsigned index, T term) {
    if (target.is_global) return add_atomically(target.sums[index], term);
    target.sums[index] = AddOrReport()(target.sums[index], term);
  };

#pragma unroll 1
  for (unsigned i = 0;; ++i) {
    const bool has_term = i < length && length <= kShortRun;
    const LaneMask lanes = __ballot_sync(kAllLanes, has_term);
    if (lanes == 0) break;
    if (has_term) {
      const LaneMask peers = __match_any_sync(lanes, start + i);
      const T term = fold_peers(lanes, peers, first_run[lane_id() * stride + i], AddOrReport());
      if ((peers & lanes_below()) == 0) add(start + i, term);
    }
    __syncwarp();
  }
  leave_if_stopped();

#pragma unroll 1
  for (LaneMask left = __ballot_sync(kAllLanes, length > kShortRun); left != 0; left &= left - 1) {
    const unsigned owner = first_lane(left);
    const unsigned index = shuffle(start, owner) + lane_id();
    if (lane_id() < shuffle(length, owner)) add(index, first_run[owner * stride + lane_id()]);
    __syncwarp();
  }
  return __all_sync(kAllLanes, has_returned);
}

// One lane's access to the sums.
template <class T>
class LaneSums {
 public:
  __device__ LaneSums(const DeviceTask& task, std::size_t size, unsigned* locks) : task_(task) {
    const SumsLayout& layout = task.sums;
    if (layout.copies == 0) return;
    const unsigned copy = warp_id() % layout.copies;
    sums_ = block_area<T>(task) + copy * size * layout.lanes;
    if (layout.copies < block_warps()) lock_ = locks + copy;
  }

  __device__ void add(std::size_t index, T term) {
    if (task_.sums.lanes != 1) {
      T& sum = sums_[static_cast<unsigned>(index) * kWarpLanes + lane_id()];
      sum = AddOrReport()(sum, term);
      return;
    }
    if (length_ != 0 && (index != start_ + length_ || length_ == task_.sums.run_length)) {
      flush(false);
    }
    if (length_ == 0) start_ = static_cast<unsigned>(index);
    reinterpret_cast<T*>(lane_buffer(task_))[length_++] = term;
  }

  // The whole warp calls it. A warp keeps the lock on its copy for the rest of a tile.
  __device__ void finish_tile() {
    if (task_.sums.lanes != 1) return;
    while (!flush(true)) {
    }
    if (lock_ != nullptr && lane_id() == 0) {
      __threadfence_block();
      *static_cast<volatile unsigned*>(lock_) = 0;
    }
    has_lock_ = false;
  }

 private:
  __device__ bool flush(bool has_returned) {
    const bool is_global = task_.sums.copies == 0;
    const RunTarget<T> target{is_global ? static_cast<T*>(task_.entries) : sums_,
                              has_lock_ ? nullptr : lock_, is_global};
    has_lock_ = true;
    return add_runs(target, reinterpret_cast<const T*>(lane_buffer(task_, 0)),
                    task_.shared.lane_bytes / sizeof(T), start_, std::exchange(length_, 0U),
                    has_returned);
  }

  const DeviceTask& task_;
  T* sums_ = reinterpret_cast<T*>(shared_memory);
  unsigned* lock_ = nullptr;
  bool has_lock_ = false;
  unsigned start_ = 0;
  unsigned length_ = 0;
};

template <class T>
struct AddThroughLane {
  LaneSums<T>* lane;

  __device__ void operator()(T* /*sums*/, std::size_t index, T term) const {
    lane->add(index, term);
  }
};

// All threads of the block call it.
template <class T>
__device__ void add_copies_to_totals(const DeviceTask& task, unsigned size) {
  const SumsLayout& layout = task.sums;
  // With a copy for each lane, a warp takes one index at a time, and otherwise a thread does.
  for_each_in_block(size * layout.lanes, [&](unsigned i) {
    T sum = 0;
    for (unsigned copy = 0; copy < layout.copies; ++copy) {
      sum = AddOrReport()(sum, block_area<T>(task)[copy * size * layout.lanes + i]);
    }
    if (layout.lanes != 1) sum = all_reduce_lanes(sum, AddOrReport());
    if (sum != 0 && i % layout.lanes == 0) {
      add_atomically(static_cast<T*>(task.entries)[i / layout.lanes], sum);
    }
  });
}

// DeviceTask::entries are the totals, and start at zero.
template <class Stage, class Feed, class T>
HMR_KERNEL accumulate_sums(HMR_ARGUMENT Held<Stage> held, HMR_ARGUMENT DeviceTask task,
                           HMR_ARGUMENT typename Feed::Input input,
                           HMR_ARGUMENT OutputColumns<char> /*unused*/) {
  __shared__ unsigned locks[kBlockThreads / kWarpLanes];
  const auto size = static_cast<unsigned>((*held).sink.size);
  for_each_in_block(task.sums.copies * task.sums.lanes * size,
                    [&](unsigned i) { block_area<T>(task)[i] = 0; });
  if (lane_id() == 0) locks[warp_id()] = 0;
  const Stage& stage = enter_kernel(held, task);

  Feed feed(stage, task, input);
  LaneSums<T> sums(task, size, locks);
  Accumulator<T, AddThroughLane<T>> accumulator(nullptr, size, {&sums});
  feed.for_each_tile([&] {
    feed.push([&](const auto& record, unsigned /*i*/) { stage.sink.f(record, accumulator); });
    sums.finish_tile();
  });

  __syncthreads();
  leave_if_stopped();
  if (task.sums.copies != 0) add_copies_to_totals<T>(task, size);
}

}  // namespace hmr::detail
