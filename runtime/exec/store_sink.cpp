#include "exec/store_sink.hpp"

#include <utility>
#include <vector>

#include "gpu/assemble.hpp"
#include "plan/predict.hpp"

namespace hmr::detail {

StoreSink::StoreSink(Engine& engine, Schema schema, bool keeps_on_gpus, std::string name)
    : Sink(std::move(name)),
      engine_(engine),
      schema_(schema),
      keeps_on_gpus_(keeps_on_gpus),
      batches_(engine.buffer_manager(), SpillArena::kPersistent) {}

void StoreSink::add(Exchange& /*exchange*/, Order order, const Batch& batch) {
  if (batch.rows() != 0) batches_.add(0, {order, batch.bytes()});
  bytes_ += batch.bytes().size();
}

Async<> StoreSink::add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                                const DeviceOutput& output) {
  if (keeps_on_gpus_ && bytes_ + output.batch.layout.size() <= engine_.budget().for_records / 2) {
    const DeviceBatch kept = co_await shrink_to_fit(stream_slot, output.batch);
    keep_on_gpu(stream_slot, kept, order.split);
  } else {
    co_await Sink::add_from_gpu(stream_slot, exchange, order, output);
  }
}

DatasetPtr StoreSink::finish(const Counters& total) {
  std::vector<Piece> pieces = residency_->take_made();
  for (BufferedBlock& block : batches_.take()) {
    pieces.emplace_back(block.order, schema_, std::move(block.bytes));
  }
  DatasetPtr dataset = MaterializedDataset::of(std::make_shared<StoredBatches>(
      engine_.channel(), schema_, std::move(pieces), std::move(residency_)));
  if (keeps_on_gpus_) {
    dataset->share_on_gpus = plan::Observed{total.cpu_effort, total.gpu_effort}.share_of_gpus();
  }
  return dataset;
}

}  // namespace hmr::detail
