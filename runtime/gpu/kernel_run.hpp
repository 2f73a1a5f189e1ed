// Launches a stage's kernels for one task, and reads what they report. A task waits for the GPU
// once, for its status and its output's size, unless a guessed size was too small.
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

class KernelRun {
 public:
  KernelRun(StreamSlot& stream_slot, const DeviceKernel& kernel, const StageArgument& stage,
            std::span<const SourceLine> lambdas);

  // `buckets` matters only if the sink is a table.
  Async<DeviceOutput> run(const DeviceInput& input, std::uint32_t buckets);

 private:
  // These are in sinks.cpp, one for each kind of sink. Each fills in the parts of `task_` that its
  // sink needs, and launches between `begin` and `finish`.
  Async<DeviceOutput> store(const DeviceInput& input);
  Async<DeviceOutput> fold(const DeviceInput& input);
  Async<DeviceOutput> accumulate(const DeviceInput& input);
  Async<DeviceOutput> combine(const DeviceInput& input, std::uint32_t buckets);
  void allocate_arena(std::uint64_t bytes);
  void allocate_table();

  static std::vector<ColumnShape> shapes_of(const DeviceInput& input);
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

  StreamSlot& stream_slot_;
  const DeviceKernel& kernel_;
  const StageArgument& stage_;
  std::span<const SourceLine> lambdas_;
  SizeEstimate& estimate_;
  std::size_t extents_;  // one for the rows, and one for each variable column
  DeviceTask task_{};
};

}  // namespace hmr::detail
