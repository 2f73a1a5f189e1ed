#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <hmr/abi/device_kernel.hpp>
#include <hmr/runtime/plan.hpp>

#include "gpu/kernel_run.hpp"

namespace hmr::detail {

// Launches a step's kernels, and keeps its captures on each GPU. Different GPUs may use it at once.
class DeviceStep {
 public:
  // The step must have a kernel.
  DeviceStep(const Step& step, std::size_t gpus);

  // Uploads the captures, if this is the first task on its GPU.
  const StageArgument& prepare(StreamSlot& stream_slot);
  // Writes only to newly allocated memory, and throws if a lambda fails. A step that only copies
  // columns, as most calls of key_by do, launches nothing and returns a borrowed batch.
  Async<DeviceOutput> run(StreamSlot& stream_slot, DeviceInput input, std::uint32_t buckets);

  // Returns the lines of the step's lambdas, or the step's own line if it has none.
  [[nodiscard]] const std::vector<SourceLine>& lines() const { return captured_.lambdas; }

 private:
  struct Prepared {
    StageArgument argument{};
    std::vector<DeviceMemory> captures{};
    bool fits = true;
  };

  [[nodiscard]] DeviceBatch borrow_output(const DeviceBatch& input) const;

  const Kernel& host_kernel_;
  ColumnSet wanted_;
  const DeviceKernel& kernel_;
  Captured captured_;
  std::vector<std::unique_ptr<Prepared>> prepared_;  // by GPU
};

}  // namespace hmr::detail
