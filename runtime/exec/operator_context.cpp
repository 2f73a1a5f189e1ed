#include "exec/operator_context.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "exec/store_sink.hpp"

namespace hmr::detail {
namespace {

// A task goes to the GPU that has its first piece.
void reserve_tasks(GpuSharing& sharing, const PhaseWork& phase, const GpuForm& form, int rank) {
  sharing.uploads_stay = true;
  for (const auto& [tasks, holder] : phase.splits) {
    for (std::uint64_t task = tasks.begin; holder == rank && task < tasks.end; ++task) {
      const Piece& first = form.stored->entries()[form.pieces_of(task).begin].piece;
      if (const auto run = form.stored->residency().find(first.order)) {
        sharing.reserved.push_back({{task, task + 1}, run->gpu});
      }
    }
  }
  sharing.join_reservations(sharing.splits_that_fit);
}

Async<> produce_on_gpu(const GpuProducer& producer, StoreSink& sink, Partition tasks,
                       StreamSlot& stream_slot, Exchange& exchange) {
  const DeviceBatch made = co_await producer.make(tasks, stream_slot);
  co_await stream_slot.drained();
  const DeviceOutput output{made};
  const Order order{tasks.begin, 0};
  co_await sink.add_from_gpu(stream_slot, exchange, order, output);
  producer.free_input(tasks);
}

Async<DeviceBatch> transform_on_gpu(const StoredBatches& data,
                                    const OperatorContext::TransformOnGpu& work, Partition splits,
                                    StreamSlot& stream_slot) {
  const DeviceInput input = co_await load(stream_slot, data, splits);
  co_return co_await work(stream_slot, input.rows(), data.entries()[splits.begin].first_row);
}

}  // namespace

// The planner chooses the devices by the rates of the phase that produces the result. Each other
// phase has rates of its own, by which the scheduler divides its tasks.
Counters OperatorContext::run(PhaseWork phase, const GpuForm& form) const {
  if (!phase.gpu || !devices.has_kernels || engine.gpus_in_job() == 0) {
    phase.gpu.reset();
    return run_phase(engine, phase);
  }
  const std::string key = phase.label.is_shuffle ? phase.label.name : devices.key;
  plan::Input read = input;
  read.splits = phase.splits.empty() ? 0 : phase.splits.back().splits.end;
  read.bytes = form.bytes;
  phase.forecast = plan::predict(key, read, engine.context());
  if (devices.uses_gpus()) {
    const std::uint64_t task_bytes =
        std::min(engine.tuning().stored_task_bytes, engine.budget().for_records / 8);
    const auto split_bytes = static_cast<std::uint64_t>(read.split_bytes());
    phase.gpu->sharing = share_with_gpus(engine, devices.use, read.splits,
                                         splits_that_fit(engine, split_bytes, task_bytes));
    if (form.stored != nullptr) reserve_tasks(phase.gpu->sharing, phase, form, engine.rank());
  } else {
    phase.gpu.reset();
  }
  const Counters total = run_phase(engine, phase);
  engine.learn(key, read, total, !devices.is_placed);
  return total;
}

DatasetPtr OperatorContext::produce(
    std::vector<SplitRun> tasks, const std::function<void(std::uint64_t, const EmitBatch&)>& work,
    const GpuProducer& on_gpus) const {
  StoreSink sink(engine, result, devices.uses_gpus());
  const auto on_cpu = [&](std::uint64_t task, Slot& /*slot*/, Exchange& exchange) {
    Order order{task, 0};
    work(task, [&](const Batch& batch) {
      sink.add(exchange, order, batch);
      ++order.part;
    });
  };
  PhaseWork phase{PhaseLabel{name}, std::move(tasks), on_cpu};
  if (on_gpus.make) {
    phase.gpu.emplace().run = std::bind_front(produce_on_gpu, std::cref(on_gpus), std::ref(sink));
    phase.add_counts_to = [&](Counters& counters) { counters.made_bytes = sink.bytes(); };
  }
  return sink.finish(run(std::move(phase), on_gpus));
}

DatasetPtr OperatorContext::transform(
    const StoredPtr& data,
    const std::function<void(const Batch&, std::uint64_t, const EmitBatch&)>& work,
    const TransformOnGpu& on_gpus) const {
  const auto free_input = [&, is_last_owner = data.use_count() == 1](Partition splits) {
    for (auto split = splits.begin; is_last_owner && split < splits.end; ++split)
      data->forget(split);
  };
  GpuProducer producer{
      {data->bytes(), data.get(), [](std::uint64_t split) { return Partition{split, split + 1}; }},
      {},
      free_input};
  if (on_gpus) {
    producer.make = std::bind_front(transform_on_gpu, std::cref(*data), std::cref(on_gpus));
  }
  const auto on_cpu = [&](std::uint64_t split, const EmitBatch& emit) {
    const StoredBatches::Entry& entry = data->entries()[split];
    work(entry.piece.batch(), entry.first_row, emit);
    free_input({split, split + 1});
  };
  return produce(data->runs(), on_cpu, producer);
}

std::size_t rows_per_piece(std::uint64_t row_bytes) {
  constexpr std::uint64_t kMostRows = std::uint64_t{64} << 10;
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 20;
  return std::clamp<std::uint64_t>(kMostBytes / (row_bytes + 1), 1, kMostRows);
}

}  // namespace hmr::detail
