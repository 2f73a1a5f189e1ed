#include "exec/observer.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <filesystem>
#include <ranges>
#include <utility>

#include "base/fault.hpp"
#include "base/pack.hpp"
#include "io/output_file.hpp"
#include "plan/lambdas.hpp"
#include "report/page.hpp"
#include "report/trace.hpp"

namespace hmr::detail {
namespace {

// The program may change its working folder before the file is written.
std::optional<std::string> absolute_path(const std::optional<std::string>& path) {
  if (!path || *path == "-") return path;
  return std::filesystem::absolute(*path);
}

void write_whole(const std::string& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

// Returns an empty name for a dataset that is as cheap to recompute as to cache.
std::string name_of_dataset(const Node& node) {
  const Overloaded name{
      [](const SourceOp& op) {
        return op.files || op.is_custom ? "the records of " + op.name : std::string();
      },
      [](const MapOp& op) {
        const LambdaList lambdas = plan::lambdas_of({&op.step, 1});
        return lambdas.empty() ? "" : "the result of " + plan::name_uses({&lambdas.back(), 1});
      },
      [](const ReduceByKeyOp& op) {
        return "the result of reduce_by_key at " + to_string(op.merge.line);
      },
      [](const OperatorCall& op) {
        return fmt::format("the result of {} at {}", op.name, to_string(op.line));
      },
      [](const auto& /*op*/) { return std::string(); }};
  return std::visit(name, node.op);
}

// A lambda without HMR_FN is reported even if there is no GPU, since it also gets no SIMD variant.
std::string why_kept_off_gpus(const plan::Work& map, const plan::Machine& machine) {
  const LambdaList lambdas = plan::lambdas_of(map.steps);
  if (map.uses_gpus() || lambdas.empty()) return "";
  if (!std::ranges::all_of(lambdas, &LambdaUse::is_marked)) {
    return plan::why_not_on_gpus(map.steps, machine) + ", and no SIMD variant either";
  }
  constexpr std::string_view kTopic = "devices: ";
  const auto reason =
      std::ranges::find_if(map.why, [&](auto& why) { return why.starts_with(kTopic); });
  if (machine.gpus == 0 || reason == map.why.end()) return "";
  return fmt::format("{} ran on CPUs alone: {}", plan::name_uses(lambdas),
                     reason->substr(kTopic.size()));
}

}  // namespace

void check_record_paths(const Config& settings) {
  for (const std::optional<std::string>& path : {settings.report, settings.trace}) {
    if (path && !is_stream(*path)) OutputFile{*path};
  }
}

Observer::Observer(Channel& channel, const Config& own, const plan::PlanContext& context,
                   const std::vector<RankStats>& ranks)
    : channel_(channel), context_(context), job_{program_invocation_short_name} {
  if (context.settings.is_recorded) {
    recorder_ = std::make_unique<report::Recorder>(
        ranks[channel.rank()].threads, context.machine.cores + context.machine.gpus + ranks.size());
    channel.forget_sent_bytes();
  }
  if (channel.rank() != 0) return;
  if (context.settings.shows_progress) {
    progress_ = std::make_unique<report::Progress>(
        own.progress ? std::optional(std::chrono::seconds(*own.progress)) : std::nullopt);
  }
  if (!recorder_) return;
  report_path_ = absolute_path(own.report);
  trace_path_ = absolute_path(own.trace);
  for (const RankStats& each : ranks) {
    report::Rank& rank =
        job_.ranks.emplace_back(report::Rank{each.host, each.threads, {}, each.memory});
    for (const GpuStats& gpu : each.gpus) rank.gpus.push_back(gpu.name);
  }
  write_interim_report();
}

Observer::ActionScope::ActionScope(Observer& observer, const std::string& name)
    : observer_(observer) {
  if (observer.depth_ == 0 && (observer.recorder_ || observer.progress_))
    observer.begin_action(name);
  ++observer.depth_;
}

Observer::ActionScope::~ActionScope() {
  if (--observer_.depth_ == 0) observer_.end_action();
}

void Observer::begin_action(const std::string& name) {
  const auto [known, is_new] = actions_.try_emplace(name, job_.actions.size());
  if (is_new) job_.actions.push_back({name});
  action_ = known->second;
  const std::uint64_t run = ++job_.actions[action_].runs;
  draws_plan_ = report_path_ && std::has_single_bit(run);
  if (progress_) progress_->begin_action(name, run);
  if (!recorder_) return;
  activity_ = recorder_->activity(name);
  action_began_ = recorder_->now();
}

void Observer::end_action() noexcept {
  if (progress_) progress_->end_action();
  draws_plan_ = false;
  if (!recorder_) return;
  const double now = recorder_->now();
  job_.actions[action_].seconds += now - action_began_;
  try {
    recorder_->add_action(activity_, action_began_, now);
  } catch (const std::bad_alloc&) {
    return;  // the job matters more than its record
  }
  if (now >= next_writing_) write_interim_report();
}

void Observer::note_plan(const NodePtr& last, bool reads_all) {
  if (!report_path_) return;
  const std::vector<NodePtr> lineage = lineage_of(last);
  for (const NodePtr& node : lineage) node->times_computed += reads_all ? 1 : 0;
  if (!draws_plan_) return;
  job_.actions[action_].stages.clear();
  for (const NodePtr& node : std::views::reverse(lineage)) {
    const std::string name = node->times_computed > 1 ? name_of_dataset(*node) : "";
    if (name.empty()) continue;
    return note({report::Finding::Kind::kComputedAgain, name, job_.actions[action_].name,
                 static_cast<double>(node->times_computed)});
  }
}

void Observer::note_stage(const plan::Stage& stage, std::size_t stages) {
  if (progress_) progress_->begin_stage(stage.result->stage, stages);
  if (!draws_plan_) return;
  report::StagePicture picture{plan::describe(stage, context_.machine), {}, {}};
  for (const plan::Work& map : stage.maps) {
    for (const LambdaUse& lambda : plan::lambdas_of(map.steps))
      picture.lambdas.push_back(lambda.line);
    if (picture.kept_off_gpus.empty())
      picture.kept_off_gpus = why_kept_off_gpus(map, context_.machine);
  }
  job_.actions[action_].stages.push_back(std::move(picture));
}

void Observer::note_phase(const PhaseLabel& label, const std::vector<Counters>& by_rank,
                          double seconds) {
  if (!report_path_) return;
  const auto [known, is_new] = phases_.try_emplace(label.name, job_.phases.size());
  if (is_new)
    job_.phases.push_back(
        {.name = label.name, .ranks = std::vector<report::RankShare>(by_rank.size())});
  report::Phase& phase = job_.phases[known->second];
  Counters total;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    const Counters& counters = by_rank[rank];
    total += counters;
    phase.ranks[rank].busy_seconds += counters.cpu_effort.seconds + counters.gpu_effort.seconds;
    phase.ranks[rank].spilled_bytes += counters.spilled_bytes;
  }
  ++phase.runs;
  phase.seconds += seconds;
  phase.longest_tasks += total.longest_task;
  phase.cpu_tasks += total.cpu_tasks;
  phase.gpu_tasks += total.gpu_tasks;
  phase.shuffled_bytes += label.is_shuffle ? total.sent_bytes : 0;
  if (seconds > 1 && recorder_->now() >= next_writing_) write_interim_report();
}

void Observer::note_epoch(std::span<const WorkerEffort> efforts) {
  if (recorder_) recorder_->add_epoch(activity_, efforts, action_began_, recorder_->now());
}

void Observer::note_step_alone() {
  if (recorder_) recorder_->add_task(0, 0, activity_, action_began_, recorder_->now());
}

void Observer::note(report::Finding finding) {
  finding.action = action_;
  const auto known = std::ranges::find(job_.findings, finding.subject, &report::Finding::subject);
  if (known == job_.findings.end()) return job_.findings.push_back(std::move(finding));
  *known = std::move(finding);
}

report::RankRecord Observer::record_of_this_rank() const {
  report::RankRecord record = recorder_->record();
  record.sent_bytes = channel_.sent_bytes();
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) == 0)
    record.peak_bytes = std::uint64_t{1024} * usage.ru_maxrss;
  return record;
}

std::string Observer::own_record() const {
  return recorder_ && !has_written_ ? std::string(pack(record_of_this_rank()).text()) : "";
}

// Writes an interim report, so that a job that is killed leaves one and a long job can be watched.
void Observer::write_interim_report() noexcept {
  constexpr double kLeastPause = 10;
  constexpr double kPausePerSecondSpent = 500;
  if (!report_path_ || has_written_) return;
  const double began = job_.seconds = recorder_->now();
  try {
    if (!is_stream(*report_path_)) {
      job_.ranks.front().record = record_of_this_rank();
      write_whole(*report_path_, report::page_of(job_));
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the final write reports it
  }
  next_writing_ = began + std::max(kLeastPause, kPausePerSecondSpent * (recorder_->now() - began));
}

void Observer::write(report::Job::State state, const std::vector<std::string>& records) noexcept {
  if (!recorder_ || std::exchange(has_written_, true) || channel_.rank() != 0) return;
  const auto attempt = [](const auto& work) {
    try {
      work();
    } catch (...) {
      print_warning(current_fault().what);
    }
  };
  attempt([&] {
    job_.state = state;
    job_.seconds = recorder_->now();
    job_.ranks.front().record = record_of_this_rank();
    for (std::size_t rank = 1; rank < records.size(); ++rank) {
      if (!records[rank].empty())
        job_.ranks[rank].record = unpack<report::RankRecord>(Buffer::copy_of(records[rank]));
    }
  });
  if (report_path_) attempt([&] { write_whole(*report_path_, report::page_of(job_)); });
  if (trace_path_) attempt([&] { write_whole(*trace_path_, report::trace_of(job_)); });
}

}  // namespace hmr::detail
