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

// A lane's terms for the indices from `start` on. Those of lane i lie at `first + i * stride`.
template <class T>
struct LaneRun {
  const T* first;
  unsigned stride;
  unsigned start;
  unsigned length;
};

template <class T, class Add>
__device__ void add_short_runs(const LaneRun<T>& run, const Add& add) {
#pragma unroll 1
  for (unsigned i = 0;; ++i) {
    const bool has_term = i < run.length && run.length <= kShortRun;
    const LaneMask lanes = __ballot_sync(kAllLanes, has_term);
    if (lanes == 0) break;
    if (has_term) {
      const LaneMask peers = __match_any_sync(lanes, run.start + i);
      const T term = fold_peers(lanes, peers, run.first[lane_id() * run.stride + i], AddOrReport());
      if ((peers & lanes_below()) == 0) add(run.start + i, term);
    }
    __syncwarp();
  }
}

template <class T, class Add>
__device__ void add_long_runs(const LaneRun<T>& run, const Add& add) {
  const unsigned lane = lane_id();
#pragma unroll 1
  for (LaneMask left = __ballot_sync(kAllLanes, run.length > kShortRun); left != 0;) {
    const unsigned owner = last_lane(left);  // one instruction, where first_lane takes two
    left ^= 1U << owner;
    const unsigned index = shuffle(run.start, owner) + lane;
    if (lane < shuffle(run.length, owner)) add(index, run.first[owner * run.stride + lane]);
    __syncwarp();
  }
}

// Adds the runs of all lanes. A lane calls it when its next term does not continue its run, and
// again and again once its lambda has returned, until that of every lane has. So all 32 lanes take
// part in every call. It is not inlined, so that they all reach the same instructions.
template <class T>
__device__ __noinline__ bool add_runs(RunTarget<T> target, LaneRun<T> run, bool has_returned) {
  __syncwarp();
  leave_if_stopped();
  if (target.lock != nullptr) take_lock(target.lock);
  run.first = known_to_be_shared(run.first);
  const auto add_all = [&](const auto& add) {
    add_short_runs(run, add);
    leave_if_stopped();
    add_long_runs(run, add);
  };
  if (target.is_global) {
    add_all([&](unsigned index, T term) { add_atomically(target.sums[index], term); });
  } else {
    T* const sums = known_to_be_shared(target.sums);
    add_all([&](unsigned index, T term) { sums[index] = AddOrReport()(sums[index], term); });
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

  // Adds `term_at(i)` to the sum at `index + i`, for each i below `count`.
  template <class TermAt>
  __device__ void add(unsigned index, unsigned count, const TermAt& term_at) {
    if (task_.sums.lanes != 1) {
      for (unsigned i = 0; i < count; ++i) {
        T& sum = sums_[(index + i) * kWarpLanes + lane_id()];
        sum = AddOrReport()(sum, term_at(i));
      }
      return;
    }
    const unsigned room = task_.sums.run_length;
#pragma unroll 1
    for (unsigned done = 0; done < count;) {
      if (length_ != 0 && (index + done != start_ + length_ || length_ == room)) flush(false);
      if (length_ == 0) start_ = index + done;
      // A single term always fits. Saying so lets the compiler drop the loops from a plain add.
      const unsigned part = count == 1 ? 1 : min(count - done, room - length_);
      T* const terms = reinterpret_cast<T*>(lane_buffer(task_)) + length_;
#pragma unroll 4
      for (unsigned i = 0; i < part; ++i) terms[i] = term_at(done + i);
      length_ += part;
      done += part;
    }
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
    const LaneRun<T> run{reinterpret_cast<const T*>(lane_buffer(task_, 0)),
                         task_.shared.lane_bytes / unsigned{sizeof(T)}, start_,
                         std::exchange(length_, 0U)};
    return add_runs(target, run, has_returned);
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
    add_span(index, 1, [term](unsigned /*i*/) { return term; });
  }
  // The accumulator has checked the indices, and its size fits in 32 bits.
  __device__ void add_span(std::size_t index, std::size_t count, const auto& term_at) const {
    lane->add(static_cast<unsigned>(index), static_cast<unsigned>(count), term_at);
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
