// Runs a source's records through consecutive steps on a GPU, where the batches between them stay.
// Every step must have a kernel. Different GPUs may use it at once.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "exec/engine.hpp"
#include "gpu/device_step.hpp"

namespace hmr::detail {

class DeviceStepChain {
 public:
  DeviceStepChain(const Engine& engine, std::span<const Step> steps);

  // `buckets` is for a last step that fills a table. With no step, the source must give batches.
  Async<DeviceOutput> run(StreamSlot& stream_slot, const Source& source, Partition splits,
                          std::uint32_t buckets);

  // Returns the lines of the steps' lambdas.
  [[nodiscard]] std::vector<SourceLine> lines() const;

 private:
  std::deque<DeviceStep> steps_;
};

}  // namespace hmr::detail
