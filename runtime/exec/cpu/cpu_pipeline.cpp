#include "exec/cpu/cpu_pipeline.hpp"

#include <algorithm>
#include <utility>

namespace hmr::detail {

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
      bundles_(is_shuffle() ? engine.funnel().slots().size() : 0),
      // In reproducible mode a table has no limit, since its flushes would depend on the budget.
      steps_(engine, steps, flushes_each_split_ ? SIZE_MAX : engine.tuning().combiner_bytes,
             flushes_each_split_ ? StepRunner::Combining::kAlways : combining) {}

PhaseWork CpuPipeline::work(Partition window) {
  PhaseWork work{.label = steps_.is_empty() ? PhaseLabel{sink_.name()} : steps_.last().label(),
                 .splits = clipped(source_.runs(), window),
                 .run = [this](std::uint64_t split, Slot& slot, Exchange& out) {
                   run(split, slot, out);
                   sink_.note_done({split, split + 1});
                 }};
  work.label.is_shuffle = is_shuffle();
  work.exchange_options = routing_.exchange_options;
  work.receiver = routing_.receiver;
  if (!steps_.is_empty() && steps_.last().keeps_state() && !flushes_each_split_) {
    work.finish = [this](Slot& slot, Exchange& out) { finish(slot, out); };
  }
  return work;
}

void CpuPipeline::add_counts_to(Counters& counters) const {
  counters.made_bytes += made_bytes_;
  if (!steps_.is_empty()) steps_.last().add_counts_to(counters);
}

void CpuPipeline::run(std::uint64_t split, Slot& slot, Exchange& exchange) {
  Order order{split, 0};
  const BatchSink to_sink = batch_sink(slot, exchange, order);
  bool has_rows = false;
  const StepChain::Destination destination{to_sink, is_shuffle(), allocate_};
  source_.stream(split, slot.scratch, [&](const SplitData& chunk, const Locate& locate) {
    steps_.push(slot.index, slot.builder, chunk, locate, destination);
    has_rows |= !chunk.batch || chunk.batch->rows() != 0;
  });
  if (!flushes_each_split_ || !has_rows) return;
  steps_.last().flush(slot, is_shuffle(), to_sink);
  // Flushing empties a table, but does not reset a fold.
  if (!is_shuffle()) steps_.last().release(slot);
}

void CpuPipeline::finish(Slot& slot, Exchange& exchange) {
  Order order = order_of_final_flush(rank_, slot.index);
  send_bundle(slot, exchange);
  steps_.last().flush(slot, is_shuffle(), batch_sink(slot, exchange, order));
  send_bundle(slot, exchange);
  steps_.last().release(slot);
}

BatchSink CpuPipeline::batch_sink(const Slot& slot, Exchange& exchange, Order& order) {
  return [this, &slot, &exchange, &order](Batch batch) {
    made_bytes_ += batch.bytes().size();
    if (bundles_.empty()) {
      sink_.add(exchange, order, batch);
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
  sink_.add_all(exchange, bundle.order, bundle.batches);
}

}  // namespace hmr::detail
