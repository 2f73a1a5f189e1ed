// The operator behind map_groups, group_by_key and cogroup. It partitions its inputs by key, and
// packs each key's values into one cell, so that the user's lambda is an ordinary map over those.
#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "memory/large_group.hpp"
#include "net/collectives.hpp"
#include "operators/group/group_on_gpu.hpp"
#include "operators/group/group_writer.hpp"
#include "operators/group/report_hot_key.hpp"
#include "shuffle/shuffle_rows.hpp"

namespace hmr::detail {
namespace {

// Packs the groups that are too large for a worker's memory into mapped files. Any thread may call
// `row_of`.
class LargeGroups {
 public:
  LargeGroups(const OperatorContext& context, const GroupSpec& spec)
      : context_(context), spec_(spec) {}

  // All rows of `sides` have one key.
  Batch row_of(std::vector<SpillableBatches>& sides) {
    const Batch key = std::ranges::max_element(sides, {}, &SpillableBatches::rows)
                          ->rows_at(std::array<std::uint64_t, 1>{0});
    const std::vector<RowRef> first = rows_between(0, 1);
    std::vector<Selection> parts{{{&key, 1}, first, 0, spec_.keying.columns}};
    std::array<Batch, 2> cells;
    for (std::size_t i = 0; i < sides.size(); ++i) {
      cells[i] = pack_on_disk(std::move(sides[i]));
      parts.push_back({{&cells[i], 1}, first, 0, 1});
    }
    return side_by_side(context_.result, parts);
  }

  // Collective. Makes the dataset keep the files that its cells point into.
  void anchor(MaterializedDataset& result) const {
    result.is_anchored = holds_on_any_rank(context_.engine.channel(), !groups_->empty());
    result.anchor = groups_;
  }

 private:
  Batch pack_on_disk(SpillableBatches rows) {
    const std::size_t skipped = spec_.keying.columns + spec_.order_columns;
    const Schema values{rows.schema().columns + skipped, rows.schema().size - skipped};
    std::vector<std::uint64_t> bytes(values.size);
    if (std::ranges::any_of(columns_of(values), &ColumnType::is_variable)) {
      rows.for_each(0, [&](const Batch& batch, std::uint64_t /*first_row*/) {
        for (std::size_t i = 0; i < values.size; ++i) {
          bytes[i] += value_bytes_of(batch, skipped + i);
        }
      });
    }

    std::unique_lock lock(mutex_);
    LargeGroup& group =
        groups_->emplace_back(context_.engine.buffer_manager(), values, rows.rows(), bytes);
    lock.unlock();

    const ExternalPartitioner partitioner = context_.engine.partitioner();
    if (spec_.order) {
      partitioner.sort(std::move(rows), *spec_.order,
                       [&](const Batch& batch, std::span<const RowRef> sorted) {
                         group.add(select_rows(values, {&batch, 1}, sorted));
                       });
    } else {
      rows.for_each(partitioner.streaming_bytes(),
                    [&](const Batch& batch, std::uint64_t /*first_row*/) { group.add(batch); });
    }
    return group.finish();
  }

  const OperatorContext& context_;
  const GroupSpec& spec_;
  std::mutex mutex_;
  std::shared_ptr<std::deque<LargeGroup>> groups_ = std::make_shared<std::deque<LargeGroup>>();
};

class GroupByKey final : public PhysicalOperator {
 public:
  explicit GroupByKey(const GroupSpec& spec) : spec_(spec) {}

  [[nodiscard]] Identity identity() const override {
    return {1, {}, {.is_opaque = spec_.order && spec_.order->calls_user_code}};
  }
  [[nodiscard]] Distribution required_distribution() const override {
    return Distribution::kByKeyHash;
  }
  [[nodiscard]] ResultPartitioning result_partitioning() const override {
    return ResultPartitioning::kByKeyHash;
  }
  // The lambda gets a key's values in the order of the input.
  [[nodiscard]] bool observes_input_order(const Node& /*input*/,
                                          bool /*is_result_order_observed*/) const override {
    return true;
  }

  [[nodiscard]] std::string why_not_on_gpus() const override {
    const bool blames_order = spec_.order && spec_.keying.layout.suits_gpus();
    return detail::why_not_on_gpus(blames_order ? spec_.order->layout : spec_.keying.layout);
  }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput right) const override {
    report_hot_key(context, spec_.keying, *left.data);
    const std::uint32_t buckets = choose_bucket_count(context, left, right);
    std::vector<std::unique_ptr<Shuffle>> shuffles;
    for (OperatorInput* input : {&left, &right}) {
      if (!input->data) continue;
      shuffles.push_back(shuffle_by_key(context, std::move(*input), spec_.keying, buckets));
    }

    LargeGroups large_groups(context, spec_);
    const auto group_bucket = [&](std::uint64_t bucket, const EmitBatch& emit) {
      std::vector<SpillableBatches> sides;
      sides.reserve(shuffles.size());
      for (const auto& shuffle : shuffles) sides.push_back(shuffle->take(bucket));
      context.engine.partitioner().partition_by_key(
          std::move(sides), shuffles.size(), spec_.keying,
          [&](std::vector<SpillableBatches>& part, bool is_one_key) {
            if (is_one_key) return emit(large_groups.row_of(part));
            std::vector<Batch> batches(part.size());
            std::ranges::transform(part, batches.begin(), &SpillableBatches::take_all);
            emit_groups(context, spec_, std::move(batches), emit);
          });
    };
    std::vector<Shuffle*> read(shuffles.size());
    std::ranges::transform(shuffles, read.begin(), &std::unique_ptr<Shuffle>::get);
    const GpuProducer on_gpus = read_buckets_on_gpus(
        read, Shuffle::kByWriter,
        [&](StreamSlot& stream_slot, Partition /*buckets*/, std::span<const DeviceBatch> sides) {
          return group_on_gpu(stream_slot, context.result, spec_, sides);
        });
    DatasetPtr result = context.produce(shuffles.front()->tasks(), group_bucket, on_gpus);
    large_groups.anchor(*result);
    result->partitioning = {buckets, true};
    return result;
  }

 private:
  GroupSpec spec_;
};

}  // namespace

OperatorPtr group_operator(const GroupSpec& spec) { return std::make_shared<GroupByKey>(spec); }

}  // namespace hmr::detail
