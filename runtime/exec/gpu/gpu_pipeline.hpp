#pragma once

#include <atomic>
#include <deque>
#include <span>

#include "exec/sink.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

// Takes runs of splits through a map whose steps all have kernels. What passes from one step to the
// next stays on the GPU.
class GpuPipeline {
 public:
  GpuPipeline(const Engine& engine, const Source& source, std::span<const Step> steps,
              const plan::GpuMap& node, Sink& sink);

  GpuWork work(DeviceUse use, Partition window, bool follows_gpus);
  void add_counts_to(Counters& counters) const { counters.made_bytes += made_bytes_; }

 private:
  Async<> run(Partition splits, StreamSlot& stream_slot, Exchange& exchange);

  const Engine& engine_;
  const Source& source_;
  const plan::GpuMap& node_;
  Sink& sink_;
  std::uint32_t buckets_;
  std::deque<DeviceStep> steps_;
  std::atomic<std::uint64_t> made_bytes_ = 0;
};

}  // namespace hmr::detail
