#include "plan/predict.hpp"

#include <algorithm>
#include <limits>

namespace hmr::detail::plan {
namespace {

// Calibration starts a GPU at an unknown cost, which a job with this many seconds of work will
// hardly notice.
constexpr double kWorthCalibrating = 1;
// A kernel's first run also loads it and allocates its memory.
constexpr std::uint64_t kRunsUntilWarm = 2;

// Starting a GPU or uploading a cache may pay off over a loop, though not in any one round. As in
// the ski rental problem, the cost counts as zero once the CPUs have worked for that long. That
// takes at most twice the time of the best choice in hindsight.
double unpaid(double cost, double spent) { return std::max(cost - spent, 0.0); }

// Returns what the CPUs would spend on the remaining rounds, which a saved profile tells.
double seconds_ahead(const WorkRates& rates, const Input& input, const Machine& machine) {
  const std::uint64_t rounds = rates.expected_runs - std::min(rates.runs + 1, rates.expected_runs);
  return static_cast<double>(rounds) * rates.cpu * static_cast<double>(input.bytes) /
         static_cast<double>(machine.cores);
}

// A first run makes a GPU look slower than it is. Its rate is still used if the GPUs beat all the
// cores even so.
bool is_gpu_rate_known(const WorkRates& rates, const Machine& machine) {
  return rates.gpu_runs >= kRunsUntilWarm ||
         (rates.gpu_runs != 0 && rates.gpu * static_cast<double>(machine.cores) <
                                     rates.cpu * static_cast<double>(machine.gpus));
}

double bytes_in(const Effort& effort, const Input& input) {
  return static_cast<double>(effort.splits) * input.split_bytes();
}

void learn_gpu_rate(WorkRates& rates, const Input& input, const Observed& observed,
                    const Machine& machine) {
  const double bytes = bytes_in(observed.on_gpus, input);
  if (bytes == 0) return;
  double seconds = observed.on_gpus.seconds;
  if (machine.gpu) {
    const double launches = static_cast<double>(observed.on_gpus.launches) * machine.gpu->task;
    const double upload = static_cast<double>(observed.uploaded_bytes) / machine.gpu->bus;
    seconds = std::max(seconds - upload - launches, bytes / machine.gpu->kernel);
  }
  rates.gpu = seconds / bytes;
  rates.gpu_runs = std::min(rates.gpu_runs + 1, kRunsUntilWarm);
}

// Counts the CPUs' time towards the cost of starting a GPU and of uploading the stored input.
void add_cpu_seconds(const Input& input, const Observed& observed, PlanContext& context) {
  if (!observed.had_choice) return;
  const double seconds = observed.on_cpus.seconds / static_cast<double>(context.machine.cores);
  context.profile.seconds_on_cpus += seconds;
  if (input.stored != nullptr) input.stored->seconds_on_cpus += seconds;
}

}  // namespace

Input input_of(const Scan& scan) {
  Input input{.splits = scan.splits,
              .bytes = scan.bytes,
              .may_move = scan.may_move,
              .stored = scan.stored.get()};
  if (scan.listed && scan.listed->is_generated()) input.absent_share = 0;
  if (scan.stored && scan.stored->streamed && scan.stored->streamed->origin) {
    input.stored = scan.stored->streamed->origin.get();
  }
  if (input.stored != nullptr) input.absent_share = 1 - input.stored->share_on_gpus;
  return input;
}

Input input_of_operator(const Stage& stage, Input first) {
  if (!stage.other) return first;
  const Input second = input_of(Scan::of(stage.other->stored));
  Input both = first.bytes >= second.bytes ? first : second;
  both.bytes = first.bytes + second.bytes;
  both.splits = first.splits + second.splits;
  both.absent_share = ratio(first.absent_bytes() + second.absent_bytes(), both.bytes);
  return both;
}

Forecast predict(const std::string& key, const Input& input, const PlanContext& context) {
  const Machine& machine = context.machine;
  const WorkRates rates = context.profile.rates_of(key);
  const double bytes = input.split_bytes();
  Forecast forecast{.cpu_split = rates.cpu * bytes,
                    .gpu_split = is_gpu_rate_known(rates, machine) ? rates.gpu * bytes : 0,
                    .round_trip = machine.link.round_trip,
                    .earlier_runs = rates.runs,
                    .cpu_setup = rates.cpu_setup};
  const double ahead = seconds_ahead(rates, input, machine);
  if (machine.gpu) {
    forecast.upload_again = bytes / machine.gpu->bus;
    forecast.upload = forecast.upload_again * input.absent_share;
    const double whole_upload = forecast.upload * static_cast<double>(input.splits) /
                                static_cast<double>(std::max<std::uint64_t>(machine.gpus, 1));
    if (input.stored != nullptr && unpaid(whole_upload, input.stored->seconds_on_cpus + ahead) == 0)
      forecast.upload = 0;
    forecast.gpu_task = machine.gpu->task;
  }
  const double start = machine.gpu ? machine.gpu->start : kWorthCalibrating;
  forecast.gpu_start = std::max(
      machine.gpus_have_started ? 0 : unpaid(start, context.profile.seconds_on_cpus + ahead),
      std::numeric_limits<double>::min());  // zero would mean unknown
  if (input.may_move && machine.link.bandwidth != 0) forecast.move = bytes / machine.link.bandwidth;
  return forecast;
}

std::uint64_t predict_output(const std::string& key, std::uint64_t input_bytes,
                             const PlanContext& context) {
  const double yield = context.profile.rates_of(key).yield;
  return yield == 0 ? input_bytes : scaled(input_bytes, yield);
}

DatasetPtr predict_result(const Stage& stage, const PlanContext& context) {
  MaterializedDataset result =
      stage.maps.empty() ? *stage.scan.stored
                         : MaterializedDataset{nullptr, stage.scan.splits, stage.scan.bytes};
  for (const Work& map : stage.maps) {
    result.bytes = predict_output(map.key, result.bytes, context);
    result.share_on_gpus = !map.uses_cpus() && map.keeps_output ? 1 : 0;
  }
  result.partitioning = stage.expected_partitioning();
  if (stage.other) result.bytes += stage.other->stored->bytes;
  if (stage.reduce) {
    result.bytes = predict_output(stage.reduce->key, result.bytes, context);
    if (stage.ending == Ending::kReduceByKey) result.splits = result.partitioning.buckets;
    result.share_on_gpus = stage.reduce->uses_cpus() ? 0 : 1;
    result.data = nullptr;
  }
  if (const double rows = stage.result->estimate.rows; rows != 0 && !result.data) {
    result.bytes = scaled(MaterializedDataset::kGuessedRowBytes, rows);
  }
  const bool is_in_place = stage.join && stage.join->strategy != JoinStrategy::kPartitioned;
  result.streamed.reset();
  if (stage.result->may_stream && (stage.is_streamed() || is_in_place)) {
    result.streamed.emplace().has_kernels = stage.streams_on_gpus();
  }
  return std::make_shared<MaterializedDataset>(std::move(result));
}

void learn(const std::string& key, const Input& input, const Observed& observed,
           PlanContext& context) {
  const double on_cpus = bytes_in(observed.on_cpus, input);
  const double all = on_cpus + bytes_in(observed.on_gpus, input);
  if (all == 0) return;
  add_cpu_seconds(input, observed, context);
  if (input.stored != nullptr &&
      observed.on_cpus.splits + observed.on_gpus.splits == input.splits) {
    input.stored->share_on_gpus = std::max(input.stored->share_on_gpus, observed.share_of_gpus());
  }
  WorkRates& rates = context.profile.works[key];
  ++rates.runs;
  if (on_cpus != 0) {
    const double rate = observed.on_cpus.seconds / on_cpus;
    // If the CPU rate has changed this much, as when captures grow, the GPU rate is stale too.
    if (rates.cpu != 0 && (rate > 4 * rates.cpu || 4 * rate < rates.cpu)) rates.gpu_runs = 0;
    rates.cpu = rate;
  }
  learn_gpu_rate(rates, input, observed, context.machine);
  rates.yield = static_cast<double>(std::max<std::uint64_t>(observed.made_bytes, 1)) / all;
  if (observed.pairs != 0) rates.keys_are_unique = 2 * observed.bypassed_pairs > observed.pairs;
}

}  // namespace hmr::detail::plan
