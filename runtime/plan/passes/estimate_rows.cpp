// Guesses the number of rows of each stage's result, by which a join's sides are ordered. A join is
// taken to follow a foreign key from its larger side to its smaller.
#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "plan/lambdas.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

// The share of rows that pass a filter of which nothing is known, and the rows of one key.
constexpr double kShareOfFilter = 0.4;
constexpr double kRowsOfKey = 4;

Estimate filtered(Estimate estimate, double share) {
  return {estimate.rows * share, estimate.share * share};
}

double share_of(const Step& step, const UncutSource* source) {
  const auto filters =
      std::ranges::count(lambdas_of({&step, 1}), std::string_view("filter"), &LambdaUse::operation);
  const std::optional<double> known =
      source != nullptr && filters != 0 ? source->guess_share(predicate_of(step)) : std::nullopt;
  return known.value_or(std::pow(kShareOfFilter, filters));
}

Estimate joined(JoinKind kind, Estimate left, Estimate right) {
  switch (kind) {
    case JoinKind::kInner: {
      const bool is_left_larger = left.rows * right.share > right.rows * left.share;
      return is_left_larger ? filtered(left, right.share) : filtered(right, left.share);
    }
    case JoinKind::kSemi: return filtered(left, right.share);
    case JoinKind::kAnti: return left;
    default: return {std::max(left.rows, right.rows), left.share};
  }
}

Estimate input_estimate(StageEdge& edge) {
  if (edge.stage == 0) edge.estimate = {static_cast<double>(edge.stored->rows())};
  return edge.estimate;
}

}  // namespace

void estimate_rows(Plan& plan, const PlanContext& /*context*/) {
  if (std::ranges::none_of(plan.stages, [](const Stage& each) { return each.join.has_value(); }))
    return;
  for (Stage& stage : plan.stages) {
    const UncutSource* source = stage.scan.listed.get();
    Estimate estimate = source != nullptr ? Estimate{static_cast<double>(source->guess_rows())}
                                          : input_estimate(*stage.input);
    for (const Work& map : stage.maps) {
      for (const Step& step : map.steps) {
        estimate = filtered(estimate, share_of(step, std::exchange(source, nullptr)));
      }
    }
    if (stage.ending == Ending::kReduceByKey) estimate.rows /= kRowsOfKey;
    if (stage.other) {
      const Estimate other = input_estimate(*stage.other);
      const std::optional<Join>& join = stage.join;
      estimate = join ? joined(join->kind, estimate, other) : Estimate{estimate.rows + other.rows};
    }
    stage.result->estimate = estimate;
  }
}

}  // namespace hmr::detail::plan
