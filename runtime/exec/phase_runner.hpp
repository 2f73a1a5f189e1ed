#pragma once

#include <utility>

#include "exec/phase.hpp"
#include "source/task_runner.hpp"

namespace hmr::detail {

class EngineTeam final : public Team {
 public:
  explicit EngineTeam(Engine& engine) : engine_(engine) {}

  [[nodiscard]] Channel& channel() const override { return engine_.channel(); }
  [[nodiscard]] Stash& stash() const override { return engine_.stash(); }
  [[nodiscard]] int workers() const override { return engine_.ranks()[engine_.rank()].threads; }

  void run(const std::string& name, std::vector<SplitRun> tasks,
           const std::function<void(std::uint64_t)>& work) const override {
    run_phase(engine_,
              {PhaseLabel{name}, std::move(tasks),
               [&](std::uint64_t task, Slot& /*slot*/, Exchange& /*out*/) { work(task); }});
  }

 private:
  Engine& engine_;
};

}  // namespace hmr::detail
