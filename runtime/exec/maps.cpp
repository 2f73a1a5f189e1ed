#include "exec/maps.hpp"

#include <algorithm>
#include <utility>

#include "exec/cpu/cpu_pipeline.hpp"
#include "exec/gpu/gpu_pipeline.hpp"
#include "exec/phase_runner.hpp"
#include "plan/predict.hpp"

#include <fmt/format.h>

namespace hmr::detail {
namespace {

const Source& source_of(const plan::Scan& scan) {
  if (scan.listed) return *scan.listed;
  if (scan.held->unstored) return *scan.held->unstored;
  return *scan.held->data;
}

PhaseResult run_map(Engine& engine, const plan::Scan& scan, const plan::MapWork& map,
                    StepRunner::Combining combining, const Sink& sink, Partition window) {
  const Source& source = source_of(scan);
  window.end = std::min(window.end, scan.splits);
  const plan::Input input = plan::input_of(scan);

  CpuPipeline on_cpus(engine, source, map.steps, combining, sink);
  std::optional<GpuPipeline> on_gpus;
  PhaseWork work = on_cpus.work(window);
  const bool is_anchored = scan.held && scan.held->is_anchored;
  if (map.gpu && !is_anchored) {
    work.gpu = on_gpus.emplace(engine, source, map.steps, *map.gpu, sink)
                   .work(map.use(), window, scan.follows_gpus);
  }
  work.extent = {scan.splits, window.begin, scan.bytes};
  work.forecast = plan::predict(map.key, input, engine.context());
  // A piece that moves stays in memory, so a fast rank must have room for several ranks' shares.
  const bool is_small = scan.bytes / engine.size() <= engine.budget().for_records / 4;
  if (scan.held && is_small && !is_anchored) work.stored = scan.held->data.get();
  work.deltas = [&](Counters& counters) {
    on_cpus.add_counts_to(counters);
    if (on_gpus) on_gpus->add_counts_to(counters);
    if (sink.deltas) sink.deltas(counters);
  };

  PhaseResult result = run_phase(engine, work);
  engine.learn(map.key, input, result.total, !map.is_placed);
  return result;
}

std::shared_ptr<MaterializedDataset> store_with(
    Engine& engine, Schema schema, const std::function<PhaseResult(const Sink&)>& run) {
  const auto residency = std::make_shared<Residency>();
  PartitionBuffers kept(engine.buffer_manager(), SpillArena::kPersistent);
  const auto keep = [&](Exchange& /*exchange*/, Order order, const Batch& batch) {
    kept.add(0, {order, batch.bytes()});
  };
  return store(engine,
               run({.name = "store",
                    .take = keep,
                    .residency = residency.get(),
                    .room = std::bind_front(&PartitionBuffers::room_for, &kept, 0)})
                   .total,
               kept, schema, residency);
}

PhaseResult run_in_turn(Engine& engine, const plan::Stage& stage, const Sink& sink,
                        Partition window) {
  const plan::Scan* scan = &stage.scan;
  plan::Scan between{.name = {}, .follows_gpus = stage.scan.follows_gpus};
  for (const plan::MapWork& map : std::span(stage.maps).first(stage.maps.size() - 1)) {
    between.held = store_with(engine, map.steps.back().kernel->output, [&](const Sink& keep) {
      return run_map(engine, *scan, map, StepRunner::Combining::kAlways, keep, window);
    });
    between.splits = between.held->splits;
    between.bytes = between.held->bytes;
    scan = &between;
    window = kAllSplits;
  }
  const auto combining =
      stage.cpu_combiner ? stage.cpu_combiner->mode : StepRunner::Combining::kAlways;
  return run_map(engine, *scan, stage.maps.back(), combining, sink, window);
}

// Stored records have lost their places in the file. In one phase, the error names the place.
void fail_with_place(Engine& engine, const plan::Stage& stage, const Sink& sink, Partition window) {
  std::vector<Step> steps;
  for (const plan::MapWork& map : stage.maps) {
    steps.insert(steps.end(), map.steps.begin(), map.steps.end());
  }
  CpuPipeline fused(engine, source_of(stage.scan), steps, StepRunner::Combining::kAlways, sink);
  run_phase(engine, fused.work(window));
}

}  // namespace

PhaseResult run_maps(Engine& engine, const plan::Stage& stage, const Sink& sink, Partition window) {
  if (stage.scan.listed) {
    stage.scan.listed->prepare(PhaseRunner(engine), std::min(window.end, stage.scan.splits));
  }
  try {
    return run_in_turn(engine, stage, sink, window);
  } catch (const Error&) {
    if (stage.maps.size() > 1 && source_of(stage.scan).has_places()) {
      fail_with_place(engine, stage, sink, window);
    }
    throw;
  }
}

void refuse_large_result(const Engine& engine, const std::string& action, std::uint64_t bytes) {
  const std::uint64_t most = engine.budget().for_one_result();
  if (bytes <= most) return;
  throw Error(fmt::format(
      "{}: the records take over {} MiB, which is all that one rank has room for: write them to "
      "a file, reduce or filter them first, take fewer, or raise HMR_MEMORY",
      action, most >> 20));
}

std::shared_ptr<MaterializedDataset> store_maps(Engine& engine, const plan::Stage& stage) {
  if (stage.maps.empty()) return stage.scan.held;
  const auto held = store_with(engine, stage.schema,
                               [&](const Sink& keep) { return run_maps(engine, stage, keep); });
  if (const auto& gpu = stage.maps.back().gpu; gpu && !gpu->keeps_output) held->share_on_gpus = 0;
  held->buckets = stage.output_buckets();
  return held;
}

std::shared_ptr<MaterializedDataset> store(Engine& engine, const Counters& total,
                                           PartitionBuffers& kept, Schema schema,
                                           std::shared_ptr<Residency> residency) {
  std::vector<Piece> pieces = residency->take_made();
  for (BufferedBlock& parcel : kept.take()) {
    pieces.emplace_back(parcel.order, schema, std::move(parcel.bytes));
  }
  auto held = MaterializedDataset::of(std::make_shared<StoredBatches>(
      engine.channel(), schema, std::move(pieces), std::move(residency)));
  held->share_on_gpus = plan::Observed{total.cpu_effort, total.gpu_effort}.share_of_gpus();
  return held;
}

}  // namespace hmr::detail
