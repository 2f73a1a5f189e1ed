#include "exec/operator_context.hpp"

#include <algorithm>
#include <utility>

#include "exec/store_sink.hpp"

namespace hmr::detail {

DatasetPtr OperatorContext::produce(
    std::vector<SplitRun> tasks,
    const std::function<void(std::uint64_t, const EmitBatch&)>& work) const {
  StoreSink sink(engine, result);
  const auto run = [&](std::uint64_t task, Slot& /*slot*/, Exchange& exchange) {
    Order order{task, 0};
    work(task, [&](const Batch& batch) {
      sink.add(exchange, order, {&batch, 1});
      ++order.part;
    });
  };
  return sink.finish(run_phase(engine, {PhaseLabel{name}, std::move(tasks), run}).total);
}

DatasetPtr OperatorContext::transform(
    const StoredPtr& data,
    const std::function<void(const Batch&, std::uint64_t, const EmitBatch&)>& work) const {
  const bool is_last_owner = data.use_count() == 1;
  return produce(data->runs(), [&](std::uint64_t split, const EmitBatch& emit) {
    const StoredBatches::Entry& entry = data->entries()[split];
    work(entry.piece.batch(), entry.first_row, emit);
    if (is_last_owner) data->forget(split);
  });
}

std::size_t rows_per_piece(std::uint64_t row_bytes) {
  constexpr std::uint64_t kMostRows = std::uint64_t{64} << 10;
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 20;
  return std::clamp<std::uint64_t>(kMostBytes / (row_bytes + 1), 1, kMostRows);
}

}  // namespace hmr::detail
