#include "exec/sink.hpp"

#include <vector>

#include "gpu/download.hpp"

namespace hmr::detail {

void Sink::add_all(Exchange& exchange, Order order, std::span<const Batch> batches) {
  for (const Batch& batch : batches) add(exchange, {order.split, order.part++}, batch);
}

Async<> Sink::add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                           const DeviceOutput& output) {
  const std::vector<Batch> pieces = co_await download(stream_slot, output.batch);
  stream_slot.gpu().in_parallel(
      pieces.size(), [&](std::size_t part) { add(exchange, {order.split, part}, pieces[part]); });
}

}  // namespace hmr::detail
