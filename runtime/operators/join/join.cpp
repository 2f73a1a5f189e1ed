// The join operator. It runs the strategy that the planner has chosen, and falls back to a
// partitioned join if a local one proves impossible.
#include <array>
#include <memory>
#include <utility>

#include "operators/join/in_place_join.hpp"
#include "operators/join/partitioned_join.hpp"
#include "operators/sort/sort.hpp"

namespace hmr::detail {
namespace {

class Join final : public PhysicalOperator {
 public:
  Join(const Keying& keying, JoinKind kind) : keying_(keying), kind_(kind) {}

  [[nodiscard]] Identity identity() const override {
    return {2, {static_cast<std::uint64_t>(kind_)}};
  }
  [[nodiscard]] Distribution required_distribution() const override {
    return Distribution::kByKeyHash;
  }
  [[nodiscard]] ResultPartitioning result_partitioning() const override {
    return ResultPartitioning::kByKeyHash;
  }
  [[nodiscard]] bool observes_input_order(const Node& /*input*/,
                                          bool is_result_order_observed) const override {
    return is_result_order_observed;
  }
  [[nodiscard]] std::optional<JoinKind> join_kind() const override { return kind_; }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput right) const override {
    JoinChoices for_this_action;
    JoinChoices& choices = context.join.choices ? *context.join.choices : for_this_action;
    const std::array rows{left.data->rows(), right.data->rows()};
    const bool repeats = choices.rows == rows;
    if (!repeats) choices = {{}, context.join.strategy, context.join.builds_left};

    DatasetPtr result = choices.builds_left
                            ? run(context, std::move(left), std::move(right), choices, repeats)
                            : run(context, std::move(right), std::move(left), choices, repeats);
    choices.rows = rows;

    if (context.engine.context().settings.is_reproducible) {
      return sort_by_key_words(context, keying_, std::move(result));
    }
    // A divided bucket needs the sort too, since where it is divided depends on timing.
    if (context.join.has_canonical_order || choices.divides_buckets) {
      return sort_by_key_hash(context, keying_, std::move(result));
    }
    return result;
  }

 private:
  DatasetPtr run(const OperatorContext& context, OperatorInput build, OperatorInput probe,
                 JoinChoices& choices, bool repeats) const {
    const HashJoin join(context.result, keying_, kind_, choices.builds_left);
    const bool are_colocated = context.engine.size() == 1 ||
                               (build.partitioning.is_by_key() && probe.partitioning.is_by_key());
    if (choices.strategy == JoinStrategy::kLocal && are_colocated) {
      if (DatasetPtr result = local_join(context, join, build, probe, !repeats)) return result;
      choices.strategy = JoinStrategy::kPartitioned;
    }
    // If an earlier action joined locally but the sides are no longer co-partitioned, a broadcast
    // join repeats its order.
    if (choices.strategy != JoinStrategy::kPartitioned) {
      return broadcast_join(context, join, build, probe);
    }
    return partitioned_join(context, join, std::move(build), std::move(probe), choices);
  }

  Keying keying_;
  JoinKind kind_;
};

}  // namespace

OperatorPtr join_operator(const Keying& keying, JoinKind kind) {
  return std::make_shared<Join>(keying, kind);
}

}  // namespace hmr::detail
