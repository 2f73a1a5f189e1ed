#pragma once

#include <utility>

#include "exec/phase.hpp"
#include "source/task_runner.hpp"

namespace hmr::detail {

class PhaseRunner final : public TaskRunner {
 public:
  explicit PhaseRunner(Engine& engine) : engine_(engine) {}

  [[nodiscard]] Channel& channel() const override { return engine_.channel(); }
  [[nodiscard]] BufferManager& buffer_manager() const override { return engine_.buffer_manager(); }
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
