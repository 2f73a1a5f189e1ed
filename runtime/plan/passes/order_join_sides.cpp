// Puts all the stages of a join's smaller side before those of its larger side. The smaller side's
// keys can then filter the scans of the larger, and its index is ready when the larger is read.
#include <algorithm>
#include <utility>
#include <vector>

#include "base/settings.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

bool is_left_first(const Stage& stage, const Join& join, const PlanContext& context) {
  if (needs_canonical_order(stage, context)) return false;
  if (join.choices && join.choices->rows) return join.choices->builds_left;
  // Any other join than an inner one has more to do if it indexes its left side.
  const double handicap = join.kind == JoinKind::kInner ? 1 : 2;
  return handicap * stage.input->estimate.rows < stage.other->estimate.rows;
}

std::uint64_t room_for_indexes(const Stage& stage, const PlanContext& context) {
  const Machine& machine = context.machine;
  const bool needs_gpus = machine.gpus != 0 && stage.reduce_work().has_kernels &&
                          demands_gpu(reduce_demand_of(stage, context).devices);
  return std::min(machine.budget.for_records / 4,
                  needs_gpus ? machine.gpu_bytes_for_indexes() : UINT64_MAX);
}

}  // namespace

void order_join_sides(Plan& plan, const PlanContext& context) {
  bool has_joins = false;
  for (Stage& stage : plan.stages) {
    if (!stage.join) continue;
    stage.join->is_left_first = is_left_first(stage, *stage.join, context);
    stage.join->index_room = room_for_indexes(stage, context);
    has_joins = true;
  }
  if (!has_joins) return;

  // A depth-first search from the action, without recursion, since a loop can make any depth.
  std::vector<std::size_t> order;
  std::vector<bool> is_listed(plan.stages.size() + 1);
  is_listed[0] = true;  // what was stored before the action
  for (std::vector path{plan.stages.size()}; !path.empty();) {
    const Stage& stage = plan.stages[path.back() - 1];
    const auto is_pending = [&](const auto& edge) { return edge && !is_listed[edge->stage]; };
    if (is_pending(stage.first_side())) {
      path.push_back(stage.first_side()->stage);
    } else if (is_pending(stage.second_side())) {
      path.push_back(stage.second_side()->stage);
    } else {
      is_listed[path.back()] = true;
      order.push_back(path.back());
      path.pop_back();
    }
  }
  std::deque<Stage> stages;
  for (const std::size_t number : order) {
    Stage& stage = stages.emplace_back(std::move(plan.stages[number - 1]));
    stage.result->stage = stages.size();
  }
  plan.stages = std::move(stages);
}

}  // namespace hmr::detail::plan
