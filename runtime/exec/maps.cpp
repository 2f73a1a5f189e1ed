#include "exec/maps.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "base/seconds_since.hpp"
#include "exec/cpu/cpu_pipeline.hpp"
#include "exec/gpu/gpu_pipeline.hpp"
#include "exec/mapped_source.hpp"
#include "exec/operator_context.hpp"
#include "exec/phase_runner.hpp"
#include "exec/store_sink.hpp"
#include "net/on_all_ranks.hpp"
#include "plan/predict.hpp"

namespace hmr::detail {
namespace {

const Source& source_of(const plan::Scan& scan) {
  if (scan.listed) return *scan.listed;
  if (scan.stored->streamed) return *scan.stored->streamed->source;
  return *scan.stored->data;
}

Counters run_one_phase(Engine& engine, const plan::Scan& scan, const plan::Work& map,
                       StepRunner::Combining combining, Sink& sink, Partition window) {
  const Source& source = source_of(scan);
  const plan::Input input = plan::input_of(scan);

  CpuPipeline on_cpus(engine, source, map.steps, combining, sink);
  std::optional<GpuPipeline> on_gpus;
  PhaseWork work = on_cpus.work(window);
  const bool is_anchored = input.stored != nullptr && input.stored->is_anchored;
  if (map.uses_gpus() && !is_anchored) {
    work.gpu = on_gpus.emplace(engine, source, map, sink).work(window, scan.follows_gpus);
  }
  work.extent = {scan.splits, window.begin, scan.bytes};
  work.forecast = plan::predict(map.key, input, engine.context());
  // A piece that moves stays in memory, so a fast rank must have room for several ranks' shares.
  const bool is_small = scan.bytes / engine.size() <= engine.budget().for_records / 4;
  if (scan.stored && scan.may_move && is_small && !is_anchored)
    work.stored = scan.stored->data.get();
  work.add_counts_to = [&](Counters& counters) {
    on_cpus.add_counts_to(counters);
    if (on_gpus) on_gpus->add_counts_to(counters);
    sink.add_counts_to(counters);
  };
  return run_phase(engine, work);
}

// This indexes a stream's joins on the host. That can take longer than the GPUs need for the whole
// phase, so the cost model is told.
void prepare_for_cpus(Engine& engine, const Source& source, const plan::Work& map) {
  const std::vector<double> seconds = gather_from_all_ranks(engine.channel(), [&] {
    const auto start = std::chrono::steady_clock::now();
    if (map.uses_cpus() || engine.gpu_executors().empty()) {
      source.prepare_for_cpus(std::bind_front(&Funnel::in_parallel, &engine.funnel()));
    }
    return seconds_since(start);
  });
  if (map.uses_cpus()) engine.learn_cpu_setup(map.key, std::ranges::max(seconds));
}

// A barrier among the splits starts a new phase. The rates are learned from all phases together.
Counters run_map(Engine& engine, const plan::Scan& scan, const plan::Work& map,
                 StepRunner::Combining combining, Sink& sink, Partition window) {
  window.end = std::min(window.end, scan.splits);
  const Source& source = source_of(scan);
  if (scan.stored && scan.stored->streamed && engine.gpus_in_job() != 0) {
    prepare_for_cpus(engine, source, map);
  }
  Counters total;
  const auto run_until = [&](std::uint64_t end) {
    const Partition part{std::exchange(window.begin, end), end};
    total += run_one_phase(engine, scan, map, combining, sink, part);
  };
  for (const std::uint64_t barrier : source.barriers()) {
    if (barrier < window.begin || barrier >= window.end) continue;
    if (barrier != window.begin) run_until(barrier);
    source.pass_barrier(engine.channel(), barrier);
  }
  run_until(window.end);
  engine.learn(map.key, plan::input_of(scan), total, !map.is_placed);
  return total;
}

// The output of each map but the last is stored for the next.
Counters run_in_turn(Engine& engine, const plan::Stage& stage, Sink& sink, Partition window) {
  const plan::Scan* scan = &stage.scan;
  plan::Scan between;
  for (const plan::Work& map : std::span(stage.maps).first(stage.maps.size() - 1)) {
    StoreSink store(engine, map.steps.back().kernel->output, map.keeps_output);
    between = plan::Scan::of(
        store.finish(run_map(engine, *scan, map, StepRunner::Combining::kAlways, store, window)));
    between.follows_gpus = stage.scan.follows_gpus;
    scan = &between;
    window = kAllSplits;
  }
  const auto combining =
      stage.cpu_combiner ? stage.cpu_combiner->mode : StepRunner::Combining::kAlways;
  return run_map(engine, *scan, stage.maps.back(), combining, sink, window);
}

// A record that was stored between two maps no longer knows its line in the file. So after a
// failure, the maps run again as one phase, whose error names the line.
void rerun_to_locate_error(Engine& engine, const plan::Stage& stage, Sink& sink, Partition window) {
  std::vector<Step> steps;
  for (const plan::Work& map : stage.maps) {
    steps.insert(steps.end(), map.steps.begin(), map.steps.end());
  }
  CpuPipeline fused(engine, source_of(stage.scan), steps, StepRunner::Combining::kAlways, sink);
  run_phase(engine, fused.work(window));
}

StreamedRecords stream_of(const DatasetPtr& dataset) {
  if (dataset->streamed) return *dataset->streamed;
  // The pointer keeps all of the dataset alive, since its cells may point into its anchor.
  return {.source = std::shared_ptr<const Source>(dataset, dataset->data.get()),
          .schema = dataset->data->schema(),
          .has_kernels = !dataset->is_anchored,
          .origin = dataset};
}

// The cost model records the phase under `copy.key`, and divides its time by `bytes` to get a rate.
DatasetPtr run_stream_into_store(Engine& engine, const DatasetPtr& dataset, const std::string& name,
                                 std::uint64_t bytes, plan::Work copy) {
  if (!dataset->streamed) return dataset;
  const StreamedRecords& records = *dataset->streamed;
  const plan::Scan scan{.name = {},
                        .stored = dataset,
                        .bytes = bytes,
                        .splits = dataset->splits,
                        .follows_gpus = true};
  copy.use = records.has_kernels ? records.use : DeviceUse::kCpus;
  copy.task_bytes = records.inputs.empty() ? engine.tuning().stored_task_bytes
                                           : engine.tuning().streamed_task_bytes;
  StoreSink sink(engine, records.schema, copy.uses_gpus(), name);
  DatasetPtr stored =
      sink.finish(run_map(engine, scan, copy, StepRunner::Combining::kAlways, sink, kAllSplits));
  stored->partitioning = dataset->partitioning;
  conclude_sources(engine, dataset->streamed->inputs);
  return stored;
}

}  // namespace

Counters run_maps(Engine& engine, const plan::Stage& stage, Sink& sink, Partition window) {
  if (stage.scan.listed) {
    stage.scan.listed->prepare(PhaseRunner(engine), std::min(window.end, stage.scan.splits));
  }
  try {
    return run_in_turn(engine, stage, sink, window);
  } catch (const Error&) {
    if (stage.maps.size() > 1 && source_of(stage.scan).has_locations()) {
      rerun_to_locate_error(engine, stage, sink, window);
    }
    throw;
  }
}

DatasetPtr stream_maps(Engine& engine, const plan::Stage& stage) {
  const plan::Scan& scan = stage.scan;
  StreamedRecords records;
  if (scan.listed) {
    scan.listed->prepare(PhaseRunner(engine), scan.splits);
    records = {.source = scan.listed, .inputs = {scan.listed}};
  } else {
    records = stream_of(scan.stored);
  }
  records.schema = stage.schema;
  records.has_kernels &= stage.streams_on_gpus() && engine.gpus_in_job() != 0;
  for (const plan::Work& map : stage.maps) {
    if (map.uses_gpus()) records.use = map.use;
    if (map.steps.empty()) continue;
    records.source = mapped_source(engine, records.source, map.steps, map.uses_gpus());
  }
  return std::make_shared<MaterializedDataset>(
      MaterializedDataset{.splits = scan.splits,
                          .partitioning = stage.partitioning_after_maps(),
                          .streamed = std::move(records)});
}

void conclude_sources(Engine& engine, std::span<const std::shared_ptr<UncutSource>> sources) {
  for (const auto& source : sources) engine.count(source->conclude(engine.channel()));
}

DatasetPtr store_streamed(Engine& engine, const DatasetPtr& dataset, const std::string& name) {
  return run_stream_into_store(engine, dataset, name, dataset->bytes,
                               {.key = "a stream > " + name, .is_placed = true});
}

DatasetPtr store_streamed(const OperatorContext& context, const DatasetPtr& dataset) {
  return run_stream_into_store(
      context.engine, dataset, context.name, context.input.bytes,
      {.key = context.devices.key, .is_placed = context.devices.is_placed});
}

DatasetPtr store_maps(Engine& engine, const plan::Stage& stage) {
  if (stage.maps.empty()) return stage.scan.stored;
  StoreSink sink(engine, stage.schema, stage.maps.back().keeps_output);
  DatasetPtr dataset = sink.finish(run_maps(engine, stage, sink));
  dataset->partitioning = stage.partitioning_after_maps();
  return dataset;
}

}  // namespace hmr::detail
