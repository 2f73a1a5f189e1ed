#pragma once

#include <atomic>

#include "exec/gpu/device_step_chain.hpp"
#include "exec/sink.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

// Runs a map on a GPU, a run of splits for each task. Every step must have a kernel.
class GpuPipeline {
 public:
  GpuPipeline(const Engine& engine, const Source& source, const plan::Work& map, Sink& sink);

  GpuWork work(Partition window, bool follows_gpus);
  void add_counts_to(Counters& counters) const { counters.made_bytes += made_bytes_; }

 private:
  Async<> run(Partition splits, StreamSlot& stream_slot, Exchange& exchange);

  const Engine& engine_;
  const Source& source_;
  const plan::Work& map_;
  Sink& sink_;
  std::uint32_t buckets_;
  DeviceStepChain steps_;
  std::atomic<std::uint64_t> made_bytes_ = 0;
};

}  // namespace hmr::detail
