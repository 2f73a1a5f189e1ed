// If one map is the only reader of a join's result, it may probe the join's index as it reads, so
// that the result is never stored.
#include <unordered_map>

#include "plan/passes.hpp"

namespace hmr::detail::plan {

void stream_joins(Plan& plan, const PlanContext& /*context*/) {
  struct Readers {
    int maps = 0;
    int others = 0;
  };
  std::unordered_map<const StageEdge*, Readers> readers;
  for (const Stage& stage : plan.stages) {
    Readers& of_input = readers[stage.input.get()];
    ++(stage.maps.empty() ? of_input.others : of_input.maps);
    ++readers[stage.other.get()].others;
  }
  for (Stage& stage : plan.stages) {
    const auto [maps, others] = readers[stage.result.get()];
    if (stage.join) stage.join->may_stream = maps == 1 && others == 0;
  }
}

}  // namespace hmr::detail::plan
