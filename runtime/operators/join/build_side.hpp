// The build side of a join in place, as one rank holds it. It is indexed on the host and on each
// GPU only when a task there first needs that. Any thread may call it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "operators/join/device_join.hpp"

namespace hmr::detail {

class BuildSide {
 public:
  // `copies` has the rows of all ranks. Without it, the side is this rank's part of `data`.
  BuildSide(const Engine& engine, HashJoin join, StoredPtr data,
            std::optional<std::vector<Batch>> copies);

  [[nodiscard]] const HashJoin& join() const { return join_; }
  // About what an index and its rows take.
  [[nodiscard]] std::uint64_t bytes() const;

  const JoinIndex& on_host(const ParallelFor& in_parallel = one_by_one);
  // Throws DoesNotFit if the GPU has no room for it, and after a few failures tries no more.
  Async<const DeviceJoin*> on_gpu(StreamSlot& stream_slot);

  // The marks of the host. `gather_marks` adds those of the GPUs, once no task probes any more.
  [[nodiscard]] HashJoin::Marks marks() { return marks_; }
  void gather_marks();

 private:
  // Only its GPU's executor uses it while a phase runs.
  struct OnGpu {
    enum State : std::uint8_t { kNotBuilt, kBuilding, kBuilt, kDoesNotFit };

    State state = kNotBuilt;
    std::optional<DeviceJoin> index{};
    std::size_t failures = 0;
  };

  Async<DeviceBatch> load_rows(StreamSlot& stream_slot) const;

  HashJoin join_;
  StoredPtr data_;  // keeps the rows charged to the memory budget
  std::optional<std::vector<Batch>> copies_;
  int rank_;
  DataSize size_;
  std::vector<std::uint8_t> marks_;

  std::mutex mutex_;
  std::unique_ptr<const JoinIndex> index_;
  std::atomic<bool> is_indexed_ = false;
  std::vector<OnGpu> on_gpus_;
};

}  // namespace hmr::detail
