#include "report/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "plan/units.hpp"

namespace hmr::detail::report {
namespace {

using plan::Bytes;
using plan::Seconds;

Advice advice_on(const Finding& finding) {
  const auto& [kind, subject, instance, amount, action] = finding;
  if (kind == Finding::Kind::kBoundRank)
    return {"Ranks are bound to one core", "Here " + subject + "."};
  if (kind == Finding::Kind::kHotKey) {
    return {"A hot key",
            fmt::format("The key {} has about {:.0f}% of the records of {}, and one worker must go "
                        "through them all. If the values can be combined, use reduce_by_key or "
                        "aggregate_by_key, which share that work.",
                        instance, 100 * amount, subject)};
  }
  return {"A dataset is computed more than once",
          fmt::format("At least {} actions have each computed {} anew, the last being {}. "
                      "With cache() they would share it.",
                      amount, subject, instance)};
}

// Advice is given only if it could save a tenth of the job's time. Less than 0.1 s is noise.
bool matters(double seconds, const Job& job) { return seconds > 0.1 && seconds > job.seconds / 10; }

// Returns about how much time the job would save if the finding were mended.
double seconds_lost_to(const Finding& finding, const Job& job) {
  if (finding.kind == Finding::Kind::kBoundRank) return job.seconds_in_actions() / 2;
  const Action& action = job.actions[finding.action];
  if (finding.kind == Finding::Kind::kHotKey) return action.seconds * finding.amount;
  return action.seconds / static_cast<double>(action.runs) * (finding.amount - 1);
}

void advise_on_epochs(const Job& job, std::vector<Advice>& advice) {
  for (const Epochs& epochs : job.epochs()) {
    if (!matters(epochs.lost_seconds(), job)) continue;
    advice.push_back(
        {"One worker holds up the others",
         fmt::format("In {}, a worker of rank {} was busy {:.1f} times as long as the mean. Spread "
                     "messages with Worker::owner_of, and combine those for a frequent key before "
                     "sending them. If a graph's busy vertices have neighbouring ids, number them "
                     "at random.",
                     epochs.name, epochs.busiest_rank, epochs.imbalance())});
  }
}

void advise_on_balance(const Job& job, const Phase& phase, std::vector<Advice>& advice) {
  double busy = 0;
  for (const RankShare& share : phase.ranks) busy += share.busy_seconds;
  const double if_even = busy / job.workers();
  std::size_t busiest = 0;
  const double skew = job.skew_of(phase, &busiest);
  if (phase.longest_tasks > 1.5 * if_even && matters(phase.longest_tasks - if_even, job)) {
    advice.push_back(
        {"One task holds up the others",
         fmt::format("In {}, the longest task took {}, where an even share of all would take {}. "
                     "Look for a "
                     "key or a record that is much larger than the rest, or for too few splits "
                     "(HMR_SPLIT_BYTES, repartition).",
                     phase.name, Seconds{phase.longest_tasks}, Seconds{if_even})});
  } else if (skew > 1.5 && matters(if_even * (skew - 1), job)) {
    advice.push_back(
        {"One rank holds up the others",
         fmt::format("In {}, rank {} on {} was busy {:.1f} times as long as the mean. Its host may "
                     "be slow or shared, or it may hold more of the records; repartition evens "
                     "those out.",
                     phase.name, busiest, job.ranks[busiest].host, skew)});
  }
}

void advise_on_memory(const Job& job, std::vector<Advice>& advice) {
  std::uint64_t spilled = 0;
  for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) spilled += job.spilled_by(rank);
  double seconds = 0;
  for (const Phase& phase : job.phases) {
    if (std::ranges::any_of(phase.ranks, &RankShare::spilled_bytes)) seconds += phase.seconds;
  }
  if (!matters(seconds, job)) return;
  advice.push_back(
      {"Records went to disk",
       fmt::format("{} did not fit in a budget of {} for each rank. Raise HMR_MEMORY, add hosts, "
                   "or put HMR_SPILL_DIR on a fast disk.",
                   Bytes{spilled}, Bytes{job.ranks.front().budget_bytes})});
}

}  // namespace

std::vector<Advice> advise(const Job& job) {
  std::vector<Advice> advice;
  for (const Finding& finding : job.findings) {
    if (matters(seconds_lost_to(finding, job), job)) advice.push_back(advice_on(finding));
  }
  std::set<std::string> reasons;
  for (const Action& action : job.actions) {
    if (!matters(action.seconds, job)) continue;
    for (const StagePicture& stage : action.stages) {
      if (stage.kept_off_gpus.empty() || !reasons.insert(stage.kept_off_gpus).second) continue;
      advice.push_back({"A lambda is kept off the GPU",
                        fmt::format("In {}: {}.", action.name, stage.kept_off_gpus)});
    }
  }
  for (const Phase& phase : job.phases) advise_on_balance(job, phase, advice);
  advise_on_epochs(job, advice);
  advise_on_memory(job, advice);
  const double outside = job.seconds - job.seconds_in_actions();
  if (outside > job.seconds / 2 && matters(outside, job)) {
    advice.push_back(
        {"Most of the time is outside HMR",
         fmt::format("Of {}, the program spent {} between its actions, where the workers are idle. "
                     "Move that work into the lambdas of a dataset or an epoch, instead of looping "
                     "over collected records.",
                     Seconds{job.seconds}, Seconds{outside})});
  }
  return advice;
}

}  // namespace hmr::detail::report
