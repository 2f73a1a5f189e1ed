#pragma once

#include <deque>

#include "engine/pipeline.hpp"

namespace hmr::detail {

// Takes runs of splits through a pipeline whose steps all have kernels. What passes from one step
// to the next stays on the GPU.
class GpuPipeline {
 public:
  GpuPipeline(const Engine& engine, const Pipeline& pipeline, const Outlet& outlet);

  GpuWork work(Partition window);

 private:
  Async<> run(Partition splits, GpuLane& lane, Exchange& exchange);

  const Engine& engine_;
  const Source& source_;
  const Outlet& outlet_;
  std::deque<DeviceStep> steps_;
};

}  // namespace hmr::detail
