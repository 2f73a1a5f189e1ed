// Collects what one rank observes for HMR_PROGRESS, HMR_REPORT and HMR_TRACE. If none is set, each
// call returns at once. Only the coordinator calls it, but any thread may use the recorder and the
// progress display.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "am/worker_effort.hpp"
#include "exec/stats.hpp"
#include "net/channel.hpp"
#include "plan/stage.hpp"
#include "report/progress.hpp"
#include "report/recorder.hpp"

namespace hmr::detail {

class Observer {
 public:
  // `own` are this rank's settings. Only those of rank 0 have an effect.
  Observer(Channel& channel, const Config& own, const plan::PlanContext& context,
           const std::vector<RankStats>& ranks);

  // Each is null if it is not wanted. Only rank 0 has a progress display.
  [[nodiscard]] report::Recorder* recorder() const { return recorder_.get(); }
  [[nodiscard]] report::Progress* progress() const { return progress_.get(); }

  // Marks the duration of an action or a collective. A nested scope is ignored.
  class ActionScope {
   public:
    ActionScope(Observer& observer, const std::string& name);
    ActionScope(const ActionScope&) = delete;
    ActionScope& operator=(const ActionScope&) = delete;
    ~ActionScope();

   private:
    Observer& observer_;
  };

  // Explaining a plan is costly, so a repeated action is drawn only in its runs 1, 2, 4 and so on.
  [[nodiscard]] bool draws_plan() const { return draws_plan_; }
  void note_plan(const NodePtr& last, bool reads_all);
  void note_stage(const plan::Stage& stage, std::size_t stages);
  void note_phase(const PhaseLabel& label, const std::vector<Counters>& by_rank, double seconds);
  // Both record the time since the action began. `efforts` is by worker.
  void note_epoch(std::span<const WorkerEffort> efforts);
  void note_step_alone();
  void note(report::Finding finding);
  void note_error(const std::string& message) { job_.error = message; }

  // Returns this rank's record for rank 0. Empty if nothing is recorded, or it has been written.
  [[nodiscard]] std::string own_record() const;
  // Writes the report and the trace, once and on rank 0. A rank's record may be missing.
  void write(report::Job::State state, const std::vector<std::string>& records) noexcept;

 private:
  void begin_action(const std::string& name);
  void end_action() noexcept;
  [[nodiscard]] report::RankRecord record_of_this_rank() const;
  void write_interim_report() noexcept;

  Channel& channel_;
  const plan::PlanContext& context_;
  std::unique_ptr<report::Recorder> recorder_;
  std::unique_ptr<report::Progress> progress_;
  std::optional<std::string> report_path_;
  std::optional<std::string> trace_path_;

  report::Job job_;
  std::unordered_map<std::string, std::size_t> actions_;  // indices into `job_.actions`
  std::unordered_map<std::string, std::size_t> phases_;
  int depth_ = 0;
  std::size_t action_ = 0;
  std::uint32_t activity_ = 0;
  double action_began_ = 0;
  bool draws_plan_ = false;
  double next_writing_ = 0;
  bool has_written_ = false;
};

// Throws unless the report and the trace can be written.
void check_record_paths(const Config& settings);

}  // namespace hmr::detail
