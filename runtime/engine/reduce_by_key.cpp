#include "engine/reduce_by_key.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "data/select_rows.hpp"
#include "engine/step_runner.hpp"

namespace hmr::detail {
namespace {

// Several for each worker, to even out their sizes; and for a large input enough that a bucket's
// table stays in cache, but not so many that its parcels become tiny.
std::size_t bucket_count(const Engine& engine, std::uint64_t splits) {
  constexpr std::uint64_t kForLargeInput = 256;
  return std::bit_ceil(std::max(4 * engine.grain().workers, std::min(splits, kForLargeInput)));
}

Outlet shuffle_into(std::size_t buckets) {
  const auto take = [buckets](Exchange& exchange, Order order, const Batch& batch) {
    std::vector<std::uint32_t> bucket_of_row(batch.rows());
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      bucket_of_row[row] = (batch.tags()[row] >> 1) & (buckets - 1);  // bit 0 is always set
    }
    scatter(batch, bucket_of_row, buckets, [&](std::size_t bucket, const Batch& part) {
      exchange.send(bucket, {order, part.bytes()});
    });
  };
  return {"shuffle", take, true};
}

}  // namespace

std::shared_ptr<const Stored> reduce_by_key(Engine& engine, Pipeline input,
                                            const ReduceByKeyOp& op) {
  const Schema schema = op.merge.kernel->output;
  const std::size_t buckets = bucket_count(engine, input.source->splits());
  input.steps.push_back(op.combine);
  Inbox shuffled = run_pipeline(engine, std::exchange(input, {}), shuffle_into(buckets));

  // With no limit, the table gives up each key exactly once.
  StepRunner merge(engine, op.merge, SIZE_MAX);
  const auto merge_bucket = [&](std::uint64_t bucket, Slot& slot, Exchange& exchange) {
    const auto parcels = shuffled.find(bucket);
    if (parcels == shuffled.end()) return;
    Order order{bucket, 0};
    const BatchSink keep = [&](const Batch& batch) {
      exchange.keep({order, batch.bytes()});
      ++order.part;
    };
    for (const Batch& batch : decode_all(schema, std::exchange(parcels->second, {}))) {
      merge.run(slot, input_of(batch), false, keep);
    }
    merge.flush(slot, false, keep);
  };
  const PhaseWork work{merge.label(), bucket_runs(buckets, engine.size()), merge_bucket};
  return store(engine, run_phase(engine, work), schema);
}

}  // namespace hmr::detail
