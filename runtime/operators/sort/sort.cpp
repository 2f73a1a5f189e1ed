// A sample sort: a sample gives even ranges of keys, the rows are shuffled to those ranges, and one
// task sorts each range.
#include "operators/sort/sort.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "data/key_hash.hpp"
#include "data/sort_rows.hpp"
#include "device/variants.hpp"
#include "gpu/operators/sort.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/sort/device_ordering.hpp"
#include "plan/observed_order.hpp"
#include "shuffle/broadcast_rows.hpp"
#include "shuffle/shuffle.hpp"
#include "shuffle/shuffle_rows.hpp"

namespace hmr::detail {
namespace {

DatasetPtr sort_each_bucket(const OperatorContext& context, Shuffle& shuffle,
                            const Ordering& ordering, MakeFromBuckets on_gpus) {
  const auto on_cpu = [&](std::uint64_t bucket, const EmitBatch& emit) {
    const auto write = [&](const Batch& batch, std::span<const RowRef> rest) {
      while (!rest.empty()) {
        const auto rows = rest.first(std::min(rows_per_piece(row_bytes_of(batch)), rest.size()));
        emit(select_rows(context.result, {&batch, 1}, rows));
        rest = rest.subspan(rows.size());
      }
    };
    without_counting(
        [&] { context.engine.partitioner().sort(shuffle.take(bucket), ordering, write); });
  };
  return context.produce(shuffle.tasks(), on_cpu,
                         read_buckets_on_gpus({&shuffle}, Shuffle::kByWriter, std::move(on_gpus)));
}

Async<DeviceBatch> sort_by_hash_on_gpu(const KeyLayout& layout, StreamSlot& stream_slot,
                                       Partition /*buckets*/, std::span<const DeviceBatch> sides) {
  const DeviceBatch& batch = sides.front();
  if (batch.rows() == 0) co_return empty_batch(stream_slot, batch.schema());
  const DeviceKey key = key_of(batch, layout);
  const HashOrder sorted = co_await order_by_hash(stream_slot, key, nullptr);
  const ResultRows rows = ResultRows::listed(sorted.order, batch.rows());
  co_return co_await gather_rows(stream_slot, batch, rows);
}

DatasetPtr sample_sort(const OperatorContext& context, const Ordering& ordering, StoredPtr input,
                       const std::optional<Step>& key_step = {}) {
  Engine& engine = context.engine;
  const std::size_t ranges = choose_bucket_count(context, {input});
  const RowSample sample = ranges == 1 ? RowSample{concatenate(input->schema(), {}), {}}
                                       : broadcast_sample(context, *input, ranges);
  // A row's key may be computed several times. What the key function adds to an hmr::Counter
  // counts only the time that the row is shuffled.
  std::unique_ptr<const Splitters> splitters;
  on_all_ranks(engine.channel(), [&] {
    splitters = without_counting([&] {
      return std::make_unique<Splitters>(sample.rows, sample.positions, ranges, ordering);
    });
  });
  DeviceOrdering on_gpus(engine, ordering.layout, key_step);
  const auto shuffle = shuffle_rows(
      context, std::move(input), round_robin_owners(ranges, engine.size()),
      [&](const Batch& batch, std::uint64_t first_row, ShuffleWriter& writer) {
        writer.write(batch, splitters->ranges_of(batch, first_row));
      },
      std::bind_front(&DeviceOrdering::route, &on_gpus, std::cref(*splitters)));
  return sort_each_bucket(
      context, *shuffle, ordering,
      [&](StreamSlot& stream_slot, Partition /*buckets*/, std::span<const DeviceBatch> sides) {
        return on_gpus.sort(stream_slot, context.result, sides.front(), context.wanted);
      });
}

class Sort final : public PhysicalOperator {
 public:
  explicit Sort(SortSpec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] Identity identity() const override {
    const CodeMark code = spec_.mark != nullptr
                              ? spec_.mark()
                              : CodeMark{spec_.key_columns, spec_.ordering.calls_user_code};
    return {0, {spec_.digest}, code};
  }
  [[nodiscard]] Distribution required_distribution() const override {
    return Distribution::kByKeyRange;
  }
  [[nodiscard]] ResultPartitioning result_partitioning() const override {
    return ResultPartitioning::kNone;
  }

  // A stable sort shows its input's order only among different records with equal keys.
  [[nodiscard]] bool observes_input_order(const Node& input,
                                          bool is_result_order_observed) const override {
    if (!is_result_order_observed) return false;
    if (spec_.key_columns == 0 || spec_.ordering.calls_user_code) return true;
    return spec_.key_columns != input.schema.size &&
           !plan::has_unique_keys(input, spec_.key_columns);
  }

  // The key's columns come first, and are dropped if the result has fewer.
  [[nodiscard]] ColumnFlow flow_of(bool /*is_left*/, const Shapes& shapes) const override {
    ColumnFlow flow{ColumnSet::none()};
    const bool is_computed = spec_.key_columns == 0;
    if (is_computed) {
      const ColumnFlow key = ColumnFlow::of(spec_.flow, shapes.left);
      flow.reads = key.reads;
      for (const ColumnFlow::Copy& copy : key.copies) flow.reads.add(copy.from);
    }
    flow.read_first(spec_.key_columns);
    const bool is_pure = is_computed ? spec_.flow.is_pure : !spec_.ordering.calls_user_code;
    flow.copy(shapes.left - shapes.result, 0, shapes.result, is_pure);
    return flow;
  }

  [[nodiscard]] std::string why_not_on_gpus() const override {
    const bool lacks_kernel =
        spec_.key_function &&
        (!spec_.key_step || find_device_kernel(*spec_.key_step->kernel) == nullptr);
    return lacks_kernel ? "the lambda that computes its keys has no kernel"
                        : detail::why_not_on_gpus(spec_.ordering.layout);
  }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput /*right*/) const override {
    return sample_sort(context, spec_.ordering, std::move(left.data), spec_.key_step);
  }

 private:
  SortSpec spec_;
};

}  // namespace

OperatorPtr sort_operator(SortSpec spec) { return std::make_shared<Sort>(std::move(spec)); }

DatasetPtr sort_by_keys(const OperatorContext& context, const Keying& keying, DatasetPtr input) {
  const bool is_reproducible = context.engine.context().settings.is_reproducible;
  OperatorContext sorting = context;
  sorting.devices.key = "the order of " + context.name;
  if (is_reproducible || !keying.layout.suits_gpus()) sorting.devices = {};
  OperatorInput rows{input->data, input->partitioning};
  input.reset();
  if (is_reproducible) {
    const auto words = [](const void* of, const BatchView& batch, std::uint64_t* out) {
      static_cast<const Keying*>(of)->words(batch, out);
    };
    return sample_sort(sorting, {words, nullptr, &keying}, std::move(rows.data));
  }
  const auto buckets = static_cast<std::uint32_t>(choose_bucket_count(sorting, rows));
  const Partitioning partitioning{buckets, rows.partitioning.has_unique_keys};
  const auto shuffle = shuffle_by_key(sorting, std::move(rows), keying, buckets);
  DatasetPtr sorted = sort_each_bucket(sorting, *shuffle, hash_ordering(keying),
                                       std::bind_front(sort_by_hash_on_gpu, keying.layout));
  sorted->partitioning = partitioning;
  return sorted;
}

}  // namespace hmr::detail
