#include "exec/gather_sink.hpp"

#include <fmt/core.h>

namespace hmr::detail {

Sink::Routing GatherSink::routing() {
  if (destination_ == kOwnRank) return {};
  if (destination_ == kRoot) return {.receiver = blocks_.receiver()};
  return {.receiver = [this](std::uint64_t bucket, const ShuffleBlock& block) {
    blocks_.adopt(bucket, {block.order, ManagedBuffer(block.bytes)});
  }};
}

void GatherSink::add(Exchange& exchange, Order order, const Batch& batch) {
  const std::optional<Buffer> bytes = encode_(batch);
  if (!bytes) return;
  destination_ == kOwnRank ? blocks_.add(0, {order, *bytes}) : exchange.send(0, 0, {order, *bytes});
}

Async<> GatherSink::add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                                 const DeviceOutput& output) {
  DeviceOutput kept = output;
  if (narrow_) kept.batch = co_await narrow_(stream_slot, output.batch);
  co_await Sink::add_from_gpu(stream_slot, exchange, order, kept);
}

void check_result_size(const Engine& engine, const std::string& action, std::uint64_t bytes) {
  const std::uint64_t most = engine.budget().for_one_result();
  if (bytes <= most) return;
  throw Error(fmt::format(
      "{}: the records take over {} MiB, which is all that one rank has room for: write them to "
      "a file, reduce or filter them first, take fewer, or raise HMR_MEMORY",
      action, most >> 20));
}

}  // namespace hmr::detail
