// A job that runs one stage again and again. The plan's passes, the forecasts, the paces and the
// balancer are the runtime's own; this stands in for the engine between them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model.hpp"
#include "pass.hpp"
#include "plan/plan_context.hpp"
#include "plan/stage.hpp"
#include "sched/balancer.hpp"

namespace hmr::simulator {

class Job {
 public:
  // The GPUs have been calibrated by an earlier job, but nothing is known of the work.
  Job(const Machine& machine, const Work& work, Devices devices = Devices::kAuto);

  void disable_pass(const std::string& name) { context_.settings.disabled_passes.push_back(name); }
  void load_profile_of(const Job& earlier);
  // Returns how long the round took.
  double run_round();
  // Since the job began. It cannot end while a GPU is starting.
  [[nodiscard]] double seconds() const;

 private:
  [[nodiscard]] int size() const { return static_cast<int>(devices_.size()); }
  [[nodiscard]] detail::plan::Stage refined_stage() const;
  [[nodiscard]] std::vector<detail::GpuSharing> sharing(const detail::plan::Stage& stage) const;
  void fill_cache();
  void move_cached(const detail::Move& move);

  PassResult run_map(const detail::plan::Stage& stage);
  void run_shuffle(const detail::plan::Stage& stage);
  void end_phase(const PassResult& result, const detail::Forecast& forecast);
  void learn(const detail::plan::Stage& stage, const PassResult& result);

  Work work_;
  World world_;
  std::vector<detail::NodeDevices> devices_;
  detail::plan::PlanContext context_;
  detail::NodeSpeeds node_speeds_;

  std::shared_ptr<detail::MaterializedDataset> cache_;
  std::vector<detail::SplitRun> cached_runs_;
  detail::Balancer balancer_;
};

}  // namespace hmr::simulator
