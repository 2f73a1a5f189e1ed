#include "engine/pipeline.hpp"

#include <algorithm>
#include <deque>
#include <span>
#include <utility>

#include "device/variants.hpp"
#include "engine/gpu_pipeline.hpp"
#include "engine/step_runner.hpp"

namespace hmr::detail {
namespace {

std::vector<SplitRun> clipped(std::vector<SplitRun> runs, Partition window) {
  for (SplitRun& run : runs) {
    run.splits = {std::clamp(run.splits.begin, window.begin, window.end),
                  std::clamp(run.splits.end, window.begin, window.end)};
  }
  return runs;
}

// Between steps, a row's tag is the position in the split of the record that it came from.
std::uint64_t origin_of(const Input& input, std::uint64_t position) {
  return input.batch.tags != nullptr ? input.batch.tags[position] : position;
}

class PipelineRun {
 public:
  PipelineRun(Engine& engine, const Pipeline& pipeline, const Outlet& outlet)
      : source_(*pipeline.source), outlet_(outlet), rank_(engine.rank()) {
    for (const Step& step : pipeline.steps) {
      steps_.emplace_back(engine, step, engine.tuning().combiner_bytes);
    }
  }

  PhaseWork work(Partition window) {
    PhaseWork work{
        .label = steps_.empty() ? PhaseLabel{outlet_.name} : steps_.back().label(),
        .splits = clipped(source_.runs(), window),
        .run = [this](std::uint64_t split, Slot& slot, Exchange& out) { run(split, slot, out); }};
    work.label.is_shuffle = outlet_.is_shuffle();
    if (!steps_.empty() && steps_.back().keeps_state()) {
      work.finish = [this](Slot& slot, Exchange& out) { finish(slot, out); };
    }
    return work;
  }

 private:
  void run(std::uint64_t split, Slot& slot, Exchange& exchange) {
    Order order{split, 0};
    const BatchSink to_outlet = outlet_sink(exchange, order);
    const SplitData data = source_.read(split, slot.scratch);
    if (data.batch && data.batch->rows() == 0) return;
    if (steps_.empty()) return to_outlet(data.batch.value_or(Batch()));

    std::vector<Input> inputs{data.batch ? input_of(*data.batch) : data.raw};
    std::vector<Batch> viewed;  // what `inputs` point into
    for (StepRunner& step : steps_) {
      std::vector<Batch> made;
      for (const Input& input : inputs) {
        const Locate locate = [&](auto at) { return source_.place(split, origin_of(input, at)); };
        if (&step == &steps_.back()) {
          step.run(slot, input, outlet_.is_shuffle(), to_outlet, locate);
        } else {
          step.run(slot, input, source_.has_places(), keeping_origins(input, made), locate);
        }
      }
      viewed = std::move(made);
      inputs.resize(viewed.size());
      std::ranges::transform(viewed, inputs.begin(), input_of);
    }
  }

  // What a slot has gathered belongs to no split, and comes after all of them.
  void finish(Slot& slot, Exchange& exchange) {
    Order order{UINT64_MAX - slot.index, rank_ << 32};
    steps_.back().flush(slot, outlet_.is_shuffle(), outlet_sink(exchange, order));
    steps_.back().release(slot);
  }

  BatchSink outlet_sink(Exchange& exchange, Order& order) const {
    return [this, &exchange, &order](const Batch& batch) {
      outlet_.take(exchange, order, batch);
      ++order.part;
    };
  }

  static BatchSink keeping_origins(const Input& input, std::vector<Batch>& made) {
    return [&input, &made](Batch batch) {
      for (auto& tag : std::span(batch.tags(), batch.tags() != nullptr ? batch.rows() : 0)) {
        tag = origin_of(input, tag);
      }
      made.push_back(std::move(batch));
    };
  }

  const Source& source_;
  const Outlet& outlet_;
  std::uint64_t rank_;
  std::deque<StepRunner> steps_;
};

bool has_kernel(const Step& step) { return find_device_kernel(*step.kernel) != nullptr; }

Inbox run_on_cpus(Engine& engine, const Pipeline& pipeline, const Outlet& outlet,
                  Partition window) {
  PipelineRun run(engine, pipeline, outlet);
  return run_phase(engine, run.work(window)).inbox;
}

// Every step has a kernel, or none has.
Inbox run_alike(Engine& engine, const Pipeline& pipeline, const Outlet& outlet, Partition window) {
  if (!has_kernel(pipeline.steps.front())) return run_on_cpus(engine, pipeline, outlet, window);
  PipelineRun on_cpus(engine, pipeline, outlet);
  GpuPipeline on_gpus(engine, pipeline, outlet);
  PhaseWork work = on_cpus.work(window);
  work.gpu = on_gpus.work(window);
  return run_phase(engine, work).inbox;
}

std::shared_ptr<const Stored> store_with(Engine& engine, Schema schema,
                                         const std::function<Inbox(const Outlet&)>& run) {
  const auto residency = std::make_shared<Residency>();
  const auto keep = [](Exchange& exchange, Order order, const Batch& batch) {
    exchange.keep({order, batch.bytes()});
  };
  return store(engine, run({.name = "store", .take = keep, .residency = residency.get()}), schema,
               residency);
}

// A phase for each stretch of steps that are alike, with what passes between them stored.
Inbox run_in_stretches(Engine& engine, const Pipeline& whole, const Outlet& outlet,
                       Partition window) {
  Pipeline stretch{whole.source};
  for (const Step& step : whole.steps) {
    if (!stretch.steps.empty() && has_kernel(step) != has_kernel(stretch.steps.back())) {
      const auto run = [&](const Outlet& keep) { return run_alike(engine, stretch, keep, window); };
      stretch = {store_with(engine, stretch.steps.back().kernel->output, run)};
      window = {0, stretch.source->splits()};
    }
    stretch.steps.push_back(step);
  }
  return run_alike(engine, stretch, outlet, window);
}

}  // namespace

bool uses_gpus(const Engine& engine, std::uint64_t splits, std::uint64_t split_bytes) {
  if (engine.gpus_in_job() == 0) return false;
  return engine.devices() != Devices::kAuto ||
         splits * split_bytes >= engine.tuning().auto_gpu_bytes;
}

DeviceUse demanded_use(const Engine& engine) {
  if (engine.devices() == Devices::kAuto) return DeviceUse::kFastest;
  return engine.devices() == Devices::kGpu ? DeviceUse::kGpus : DeviceUse::kBoth;
}

Inbox run_pipeline(Engine& engine, const Pipeline& pipeline, const Outlet& outlet,
                   Partition window) {
  const Source& source = *pipeline.source;
  window.end = std::min(window.end, source.splits());
  const auto kernels = uses_gpus(engine, window.size(), source.split_bytes())
                           ? std::ranges::count_if(pipeline.steps, has_kernel)
                           : 0;
  if (kernels == 0) return run_on_cpus(engine, pipeline, outlet, window);
  if (kernels == std::ssize(pipeline.steps)) return run_alike(engine, pipeline, outlet, window);
  // Storing what passes between CPU and GPU steps seldom pays, so only a demand brings it about.
  if (engine.devices() == Devices::kAuto) return run_on_cpus(engine, pipeline, outlet, window);
  try {
    return run_in_stretches(engine, pipeline, outlet, window);
  } catch (const Error&) {
    // Stored records have lost their places in the file. In one phase, the error names the place.
    if (source.has_places()) run_on_cpus(engine, pipeline, outlet, window);
    throw;
  }
}

std::shared_ptr<const Stored> store(Engine& engine, const Pipeline& pipeline, Schema schema) {
  if (pipeline.steps.empty()) {
    if (auto stored = std::dynamic_pointer_cast<const Stored>(pipeline.source)) return stored;
  }
  return store_with(engine, schema,
                    [&](const Outlet& keep) { return run_pipeline(engine, pipeline, keep); });
}

std::shared_ptr<const Stored> store(Engine& engine, const Inbox& kept, Schema schema,
                                    std::shared_ptr<Residency> residency) {
  std::vector<Piece> pieces = residency->take_made();
  for (const auto& [bucket, parcels] : kept) {
    for (const Parcel& parcel : parcels) {
      pieces.emplace_back(parcel.order, Batch::decode(schema, parcel.bytes));
    }
  }
  return std::make_shared<Stored>(engine.channel(), schema, std::move(pieces),
                                  std::move(residency));
}

}  // namespace hmr::detail
