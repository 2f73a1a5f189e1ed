// The interface through which a job saves its progress by itself, and goes on from what an earlier
// attempt has saved. runtime/checkpoint implements it. All calls but `finish` are collective.
#pragma once

#include <functional>
#include <memory>

#include "plan/stage.hpp"

namespace hmr::detail {

class PlanRecovery {
 public:
  virtual ~PlanRecovery() = default;

  // Calls `run`, which takes the stage, and may then save the dataset that it returns.
  virtual DatasetPtr run_stage(const plan::StageEdge& result,
                               const std::function<DatasetPtr()>& run) = 0;
};

class Recovery {
 public:
  virtual ~Recovery() = default;

  // Reads back the results of the stages that have been saved, and drops from the plan all that was
  // needed only for those.
  virtual std::unique_ptr<PlanRecovery> resume(const NodePtr& node, plan::Plan& plan) = 0;
  // Removes all that is saved, and saves no more.
  virtual void finish() noexcept = 0;
};

}  // namespace hmr::detail
