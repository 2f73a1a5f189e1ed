// Launches a stage's kernels for one task, and reads what they report. Between `begin` and `finish`
// the caller fills in the parts of the DeviceTask that its sink needs, and launches.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hmr/abi/device_kernel.hpp>

#include "gpu/load.hpp"
#include "gpu/shared_plan.hpp"

namespace hmr::detail {

// Unless it is borrowed, the output is complete: the stream that wrote it has drained, and no
// lambda has failed.
struct DeviceOutput {
  DeviceBatch batch;
  std::vector<DeviceSlice> buckets{};  // if the sink is a table
};

std::vector<ColumnShape> shapes_of(const DeviceInput& input);

class KernelRun {
 public:
  KernelRun(StreamSlot& stream_slot, const DeviceKernel& kernel, const StageArgument& stage,
            std::span<const SourceLine> lambdas);

  [[nodiscard]] StreamSlot& stream_slot() const { return stream_slot_; }
  [[nodiscard]] const DeviceKernel& kernel() const { return kernel_; }
  [[nodiscard]] const StageArgument& stage() const { return stage_; }
  [[nodiscard]] SizeEstimate& estimate() const { return estimate_; }
  [[nodiscard]] DeviceTask& task() { return task_; }
  // Whether the output has no variable column.
  [[nodiscard]] bool has_fixed_rows() const { return extents_ == 1; }

  // What the kernels tell the host: a DeviceStatus, and then the words that a RowTask points at.
  struct Report {
    DeviceStatus status;
    std::vector<std::uint64_t> longest;
    std::vector<std::uint64_t> bounds;
  };

  // Gives the kernels a fresh report, with bounds for so many groups of 2^`group_bits` records.
  void begin(std::uint32_t groups = 1, std::uint32_t group_bits = 63);
  // Waits for the kernels, and throws if a lambda has failed.
  Async<Report> finish();
  // Adds what the lambdas have counted to the task's counters.
  void count(const DeviceStatus& status);

  SharedPlan plan(const KernelCode& code, const DeviceInput& input, SharedNeeds needs = {});
  // Returns as many blocks as the input fills, up to the number that the GPU runs at once.
  unsigned blocks_for(const KernelCode& code, const SharedPlan& plan, std::uint64_t records);
  void launch(const KernelCode& code, const SharedPlan& plan, unsigned blocks,
              const DeviceInput& input, const DeviceBatch* output = nullptr);

  // A guessed size is limited to a part of the GPU's memory, since allocating it may evict caches.
  [[nodiscard]] std::size_t most_guessed_bytes() const;
  DeviceBatch allocate_guess(std::uint64_t rows, const DeviceInput& input);
  // Launches the row kernel, which fills as much of `room` as it needs and can.
  void write_rows(const DeviceInput& input, const DeviceBatch& room);
  // Returns the rows that `report` describes. If they did not fit `room`, the kernel runs again.
  Async<DeviceOutput> complete(const DeviceInput& input, DeviceBatch room, Report report);

 private:
  StreamSlot& stream_slot_;
  const DeviceKernel& kernel_;
  const StageArgument& stage_;
  std::span<const SourceLine> lambdas_;
  SizeEstimate& estimate_;
  std::size_t extents_;  // one for the rows, and one for each variable column
  DeviceTask task_{};
};

}  // namespace hmr::detail
