#include "exec/cpu/cpu_pipeline.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace hmr::detail {
namespace {

// Between steps, a row's tag is the position in the split of the record that it came from.
std::uint64_t origin_of(const Input& input, std::uint64_t position) {
  return input.batch.tags != nullptr ? input.batch.tags[position] : position;
}

std::vector<Input> inputs_of(const std::vector<Batch>& batches) {
  std::vector<Input> inputs(batches.size());
  std::ranges::transform(batches, inputs.begin(), input_of);
  return inputs;
}

}  // namespace

CpuPipeline::CpuPipeline(Engine& engine, const Source& source, std::span<const Step> steps,
                         StepRunner::Combining combining, Sink& sink)
    : source_(source),
      sink_(sink),
      routing_(sink.routing()),
      allocate_(std::bind_front(&Sink::allocate, &sink)),
      rank_(engine.rank()),
      flushes_each_split_(combining == StepRunner::Combining::kPerSplit),
      bundle_bytes_(flushes_each_split_
                        ? 0
                        : std::min(engine.tuning().bundle_bytes, engine.budget().per_worker / 16)),
      batch_bytes_(engine.tuning().batch_bytes),
      most_growth_(engine.budget().per_worker / 8),
      bundles_(is_shuffle() ? engine.funnel().slots().size() : 0) {
  for (const Step& step : steps) {
    // In reproducible mode a table has no limit, since its flushes would depend on the budget.
    steps_.emplace_back(engine, step,
                        flushes_each_split_ ? SIZE_MAX : engine.tuning().combiner_bytes,
                        flushes_each_split_ ? StepRunner::Combining::kAlways : combining);
  }
}

PhaseWork CpuPipeline::work(Partition window) {
  PhaseWork work{.label = steps_.empty() ? PhaseLabel{sink_.name()} : steps_.back().label(),
                 .splits = clipped(source_.runs(), window),
                 .run = [this](std::uint64_t split, Slot& slot, Exchange& out) {
                   run(split, slot, out);
                   sink_.note_done({split, split + 1});
                 }};
  work.label.is_shuffle = is_shuffle();
  work.exchange_options = routing_.exchange_options;
  work.receiver = routing_.receiver;
  if (!steps_.empty() && steps_.back().keeps_state() && !flushes_each_split_) {
    work.finish = [this](Slot& slot, Exchange& out) { finish(slot, out); };
  }
  return work;
}

void CpuPipeline::add_counts_to(Counters& counters) const {
  counters.made_bytes += made_bytes_;
  if (!steps_.empty()) steps_.back().add_counts_to(counters);
}

void CpuPipeline::run(std::uint64_t split, Slot& slot, Exchange& exchange) {
  Order order{split, 0};
  const BatchSink to_sink = batch_sink(slot, exchange, order);
  const SplitData data = source_.read(split, slot.scratch);
  if (data.batch && data.batch->rows() == 0) return;
  if (steps_.empty()) return to_sink(data.batch.value_or(Batch()));

  push({split, slot, to_sink}, 0, {data.batch ? input_of(*data.batch) : data.raw}, 0, slot.builder);
  if (!flushes_each_split_) return;
  steps_.back().flush(slot, is_shuffle(), to_sink);
  // Flushing empties a table, but does not reset a fold.
  if (!is_shuffle()) steps_.back().release(slot);
}

// Each step normally runs to its end before the next begins, so the stack does not grow with the
// number of steps. But one record may yield any number of records. If a step's output outgrows its
// input by too much, the later steps consume that output before the step goes on.
void CpuPipeline::push(const SplitTask& task, std::size_t first, std::vector<Input> inputs,
                       std::uint64_t input_bytes, BatchBuilder& builder) {
  std::vector<Batch> viewed;  // what `inputs` point into, after the first step
  std::optional<BatchBuilder> inner_builder;
  for (std::size_t step = first; step < steps_.size(); ++step) {
    std::vector<Batch> made;
    std::uint64_t made_bytes = 0;
    for (const Input& input : inputs) {
      const Locate locate = [&](auto at) {
        return source_.locate(task.split, origin_of(input, at));
      };
      if (step + 1 == steps_.size()) {
        steps_[step].run(task.slot, builder, input, is_shuffle(), task.to_sink, locate, allocate_);
        continue;
      }
      const auto keep = [&](Batch batch) {
        for (auto& tag : std::span(batch.tags(), batch.tags() != nullptr ? batch.rows() : 0)) {
          tag = origin_of(input, tag);
        }
        made_bytes += batch.bytes().size();
        made.push_back(std::move(batch));
        if (made_bytes <= input_bytes + most_growth_) return;
        if (!inner_builder) inner_builder.emplace(batch_bytes_);
        push(task, step + 1, inputs_of(made), std::exchange(made_bytes, 0), *inner_builder);
        made.clear();
      };
      steps_[step].run(task.slot, builder, input, source_.has_locations(), keep, locate);
    }
    viewed = std::move(made);
    inputs = inputs_of(viewed);
    input_bytes = made_bytes;
  }
}

void CpuPipeline::finish(Slot& slot, Exchange& exchange) {
  Order order = order_of_final_flush(rank_, slot.index);
  send_bundle(slot, exchange);
  steps_.back().flush(slot, is_shuffle(), batch_sink(slot, exchange, order));
  send_bundle(slot, exchange);
  steps_.back().release(slot);
}

BatchSink CpuPipeline::batch_sink(const Slot& slot, Exchange& exchange, Order& order) {
  return [this, &slot, &exchange, &order](Batch batch) {
    made_bytes_ += batch.bytes().size();
    if (bundles_.empty()) {
      sink_.add(exchange, order, {&batch, 1});
    } else {
      Bundle& bundle = bundles_[slot.index];
      if (bundle.batches.empty()) bundle.order = order;
      bundle.bytes += batch.bytes().size();
      bundle.batches.push_back(std::move(batch));
      if (bundle.bytes >= bundle_bytes_) send_bundle(slot, exchange);
    }
    ++order.part;
  };
}

void CpuPipeline::send_bundle(const Slot& slot, Exchange& exchange) {
  if (bundles_.empty() || bundles_[slot.index].batches.empty()) return;
  const Bundle bundle = std::exchange(bundles_[slot.index], {});
  sink_.add(exchange, bundle.order, bundle.batches);
}

}  // namespace hmr::detail
