// The join operator. It runs the strategy that the planner has chosen, and falls back to a
// partitioned join if a local one proves impossible.
#include <array>
#include <memory>
#include <utility>

#include "exec/maps.hpp"
#include "memory/spillable_batches.hpp"
#include "net/collectives.hpp"
#include "operators/join/in_place_join.hpp"
#include "operators/join/partitioned_join.hpp"
#include "operators/sort/sort.hpp"

namespace hmr::detail {
namespace {

class Join final : public PhysicalOperator {
 public:
  explicit Join(const JoinSpec& spec) : spec_(spec) {}

  [[nodiscard]] Identity identity() const override {
    return {2, {static_cast<std::uint64_t>(spec_.kind)}};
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
  [[nodiscard]] std::optional<JoinSpec> join_spec() const override { return spec_; }
  [[nodiscard]] std::string why_not_on_gpus() const override {
    return detail::why_not_on_gpus(spec_.keying.layout);
  }

  // A row of the result is the key and then each side's value, after a flag if it is optional.
  [[nodiscard]] ColumnFlow flow_of(bool is_left, const Shapes& shapes) const override {
    const std::size_t keys = spec_.keying.columns;
    ColumnFlow flow{ColumnSet::none()};
    flow.read_first(keys);
    flow.copy(0, 0, keys, spec_.keying.is_bytewise);
    // A row that is dropped from the optional side of an outer join would leave an absent value.
    if (is_left) {
      const bool is_optional = spec_.kind == JoinKind::kFull;
      flow.copy(keys, keys + (is_optional ? 1 : 0), shapes.left - keys, !is_optional);
    } else if (!spec_.is_filter()) {
      const std::size_t values = shapes.right - keys;
      flow.copy(keys, shapes.result - values, values, spec_.kind == JoinKind::kInner);
    }
    return flow;
  }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput right) const override {
    JoinChoices for_this_action;
    JoinChoices& choices = context.join.choices ? *context.join.choices : for_this_action;
    const std::array rows{rows_of(left), rows_of(right)};
    const bool repeats = were_made_for(choices, rows);
    if (!repeats) choices = {{}, context.join.strategy, context.join.builds_left};
    DatasetPtr result = choices.builds_left
                            ? run(context, std::move(left), std::move(right), choices, repeats)
                            : run(context, std::move(right), std::move(left), choices, repeats);
    choices.rows = rows;
    // A divided bucket needs the sort too, since where it is divided depends on timing.
    if (!context.join.has_canonical_order && !choices.divides_buckets) return result;
    result = store_streamed(context, result);
    return sort_by_keys(context, spec_.keying, std::move(result));
  }

 private:
  static constexpr std::uint64_t kUnknownRows = UINT64_MAX;

  static std::uint64_t rows_of(const OperatorInput& side) {
    return side.data ? side.data->rows() : kUnknownRows;
  }

  static bool were_made_for(const JoinChoices& choices, std::array<std::uint64_t, 2> rows) {
    if (!choices.rows || choices.strategy == JoinStrategy::kPartitioned)
      return choices.rows == rows;
    const std::size_t build = choices.builds_left ? 0 : 1;
    return choices.rows->at(build) == rows.at(build);
  }

  // Collective.
  static bool fits_on_each_rank(const Engine& engine, const StoredBatches& build) {
    const auto [rows, bytes] = held_size(build);
    return holds_on_all_ranks(engine.channel(), SpillableBatches::working_set_of(rows, bytes) <=
                                                    engine.budget().for_records / 2);
  }

  DatasetPtr run(const OperatorContext& context, OperatorInput build, OperatorInput probe,
                 JoinChoices& choices, bool repeats) const {
    // A sort of the result needs its keys.
    ColumnSet wanted = context.wanted;
    for (std::size_t column = 0; context.order_is_observed && column < spec_.keying.columns;
         ++column)
      wanted.add(column);
    const bool are_colocated = context.engine.size() == 1 ||
                               (build.partitioning.is_by_key() && probe.partitioning.is_by_key());
    // If an earlier action joined locally but the sides are no longer co-partitioned, a broadcast
    // join repeats its order.
    const bool is_local = choices.strategy == JoinStrategy::kLocal && are_colocated;
    if (is_local && !repeats && !probe.streamed &&
        !fits_on_each_rank(context.engine, *build.data)) {
      choices.strategy = JoinStrategy::kPartitioned;
    }
    if (choices.strategy != JoinStrategy::kPartitioned) {
      return in_place_join(context, {context.result, wanted, spec_, choices.builds_left}, build,
                           probe, !is_local);
    }
    // Each bucket of a semi or an anti join indexes its right rows.
    if (spec_.is_filter() && std::exchange(choices.builds_left, false)) std::swap(build, probe);
    return partitioned_join(context, {context.result, wanted, spec_, choices.builds_left},
                            std::move(build), std::move(probe), choices);
  }

  JoinSpec spec_;
};

}  // namespace

OperatorPtr join_operator(const Keying& keying, JoinKind kind) {
  return std::make_shared<Join>(JoinSpec{kind, keying});
}

}  // namespace hmr::detail
