// Works out, from the action back to the sources, which columns and rows of each dataset matter.
// Steps and operators then leave out the other columns, and the scans are told what they may skip.
#include <algorithm>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "plan/lambdas.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

// What the readers of a dataset need of it.
struct Demand {
  ColumnSet columns{};
  Predicate predicate{};
  std::vector<KeyRequest> keys{};

  void keep_all_rows() { *this = {columns}; }
};

// A value is read only if the flags of the optionals around it say so.
void add_implied_columns(ColumnSet& columns, Schema schema) {
  for (std::size_t column = schema.size; column-- > 0;) {
    const ColumnType type = schema.columns[column];
    const auto guarded = std::views::iota(column + 1, column + 1 + type.guarded);
    if (std::ranges::any_of(guarded, [&](std::size_t each) { return columns.has(each); })) {
      columns.add(column);
    }
  }
}

// Returns the demand on an input that follows from the demand on the result.
Demand before(const ColumnFlow& flow, Schema input, const Demand& after) {
  const auto filtered_column = [&](std::size_t to) -> std::optional<std::size_t> {
    const auto copy = std::ranges::find(flow.copies, to, &ColumnFlow::Copy::to);
    return copy != flow.copies.end() && copy->passes_filters ? std::optional(copy->from)
                                                             : std::nullopt;
  };
  Demand demand{flow.reads};
  for (const ColumnFlow::Copy& copy : flow.copies) {
    if (after.columns.has(copy.to)) demand.columns.add(copy.from);
  }
  add_implied_columns(demand.columns, input);
  demand.predicate = after.predicate.rewritten([&](Predicate test) {
    const std::optional<std::size_t> column = filtered_column(test.column);
    test.column = column.value_or(0);
    return column ? std::move(test) : Predicate();
  });
  for (const auto& [column, keys] : after.keys) {
    if (const auto from = filtered_column(column)) demand.keys.push_back({*from, keys});
  }
  return demand;
}

std::size_t count_tests(const Predicate& predicate) {
  std::size_t tests = predicate.is_test() ? 1 : 0;
  for (const Predicate& child : predicate.children) tests += count_tests(child);
  return tests;
}

// A loop can chain any number of filters and joins. The limit keeps planning linear.
void limit_filters(Demand& demand) {
  constexpr std::size_t kMostTests = 256;
  constexpr std::size_t kMostKeys = 16;
  if (count_tests(demand.predicate) > kMostTests) demand.predicate = {};
  if (demand.keys.size() > kMostKeys)
    demand.keys.erase(demand.keys.begin(), demand.keys.end() - kMostKeys);
}

std::uint64_t pruned_row_bytes(Schema schema, const ColumnSet& columns) {
  constexpr std::uint64_t kUsualRunBytes = 32;
  std::uint64_t bytes = 0;
  for (std::size_t column = 0; column < schema.size; ++column) {
    const ColumnType type = schema.columns[column];
    if (!columns.has(column)) bytes += type.is_variable() ? kUsualRunBytes : type.row_bytes();
  }
  return bytes;
}

class Pushdown {
 public:
  explicit Pushdown(const PlanContext& context) : context_(context) {}

  // All the readers of the stage's result must have been visited.
  void visit(Stage& stage) {
    Demand demand = std::move(demands_[stage.result.get()]);
    if (stage.cache || context_.settings.is_reproducible) demand = {};
    if (stage.ending == Ending::kReduceByKey) keep_filters_on_keys(stage.keying, demand);
    if (stage.op) demand = before_operator(stage, std::move(demand));
    for (Work& map : std::views::reverse(stage.maps)) {
      for (Step& step : std::views::reverse(map.steps)) demand = before_step(step, demand);
    }
    if (stage.input) return add_reader(*stage.input, std::move(demand));
    if (context_.settings.is_reproducible) demand.keep_all_rows();
    stage.scan.spec = {std::move(demand.columns), std::move(demand.predicate)};
    stage.scan.key_requests = std::move(demand.keys);
  }

 private:
  void add_reader(const StageEdge& edge, Demand demand) {
    const auto [known, is_first] = demands_.try_emplace(&edge, demand);
    if (is_first) return;
    known->second.keep_all_rows();
    known->second.columns.add(demand.columns);
  }

  // A reduction needs all its columns, but whole keys can be dropped before it.
  static void keep_filters_on_keys(const Keying& keying, Demand& demand) {
    ColumnFlow flow;
    flow.copy(0, 0, keying.columns, keying.is_bytewise);
    demand = before(flow, {}, demand);
  }

  static Demand before_step(Step& step, const Demand& after) {
    const Kernel& kernel = *step.kernel;
    step.wanted = after.columns;
    Demand demand = before(ColumnFlow::of(kernel.flow, kernel.input.size), kernel.input, after);
    demand.predicate = Predicate::of(PredicateNode::kAll, {predicate_of(step), demand.predicate});
    limit_filters(demand);
    return demand;
  }

  // Returns the demand on the first input, and adds that on the other.
  Demand before_operator(Stage& stage, Demand demand) {
    // Such a join repeats its choices in later actions if it is given the same rows.
    if (stage.join && stage.order_is_observed) demand.keep_all_rows();
    stage.wanted = demand.columns;
    const PhysicalOperator::Shapes shapes{stage.schema.size, stage.other_schema.size,
                                          stage.result_schema.size};
    Demand left = before(stage.op->flow_of(true, shapes), stage.schema, demand);
    if (!stage.other) return left;
    Demand right = before(stage.op->flow_of(false, shapes), stage.other_schema, demand);
    if (stage.join) request_keys(stage, *stage.join, stage.join->is_left_first ? right : left);
    if (stage.join && stage.order_is_observed) {
      stage.join->pruned_row_bytes = {pruned_row_bytes(stage.schema, left.columns),
                                      pruned_row_bytes(stage.other_schema, right.columns)};
    }
    add_reader(*stage.other, std::move(right));
    return left;
  }

  // Lets the side that comes first filter the second, if that keeps no row without a match.
  void request_keys(const Stage& stage, const Join& join, Demand& second) const {
    const std::optional<JoinSpec> spec = stage.op->join_spec();
    const bool keeps_unmatched =
        join.kind == JoinKind::kFull ||
        (!join.is_left_first && (join.kind == JoinKind::kLeft || join.kind == JoinKind::kAnti));
    // The order of a streamed join does not depend on the rows that have no match.
    const bool fixes_order = stage.order_is_observed;
    if (!spec || !spec->keying.is_bytewise || keeps_unmatched ||
        needs_canonical_order(stage, context_) ||
        (fixes_order && !stage.second_side()->may_stream)) {
      return;
    }
    for (std::size_t column = 0; column < spec->keying.columns; ++column) {
      JoinKeys keys{stage.output, stage.first_side(), column, stage.schema.columns[column]};
      if (!KeyFilter::takes(keys.type)) continue;
      if (fixes_order) keys.streamed_rows = stage.second_side()->estimate.rows;
      keys.index_room = join.index_room;
      second.keys.push_back({column, std::make_shared<JoinKeys>(std::move(keys))});
    }
    limit_filters(second);
  }

  const PlanContext& context_;
  std::unordered_map<const StageEdge*, Demand> demands_;
};

}  // namespace

void push_down(Plan& plan, const PlanContext& context) {
  Pushdown pushdown(context);
  for (Stage& stage : std::views::reverse(plan.stages)) pushdown.visit(stage);
}

}  // namespace hmr::detail::plan
