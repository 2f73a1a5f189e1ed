// The passes, each in a file of its name under passes/. refine.cpp has their order.
#pragma once

#include "plan/plan_context.hpp"
#include "plan/stage.hpp"

namespace hmr::detail::plan {

// These only complete the plan, and cannot be switched off.
void cut_input(Stage& stage, const PlanContext& context);
void obey_devices(Stage& stage, const PlanContext& context);
void obey_settings(Stage& stage, const PlanContext& context);
void choose_sides(Stage& stage, const PlanContext& context);
void fix_order(Stage& stage, const PlanContext& context);

// Whether `fix_order` is for this stage. Its input must then have fixed cuts before it is refined.
bool must_fix_order(const Stage& stage, const PlanContext& context);

// These only make it faster.
void fuse_steps(Stage& stage, const PlanContext& context);
void size_splits(Stage& stage, const PlanContext& context);
void choose_devices(Stage& stage, const PlanContext& context);
void size_gpu_tasks(Stage& stage, const PlanContext& context);
void keep_local(Stage& stage, const PlanContext& context);
void adapt_combiner(Stage& stage, const PlanContext& context);
void combine_per_node(Stage& stage, const PlanContext& context);
void route_by_tree(Stage& stage, const PlanContext& context);
void choose_channel(Stage& stage, const PlanContext& context);
void broadcast_small_side(Stage& stage, const PlanContext& context);

// The stage's value of a setting, or else the job's.
template <class T>
std::optional<T> setting_of(const Stage& stage, const PlanContext& context,
                            std::optional<T> StageConfig::* field) {
  return stage.config.*field ? stage.config.*field : context.settings.stages.*field;
}

// Who has given that value.
template <class T>
const char* giver_of(const Stage& stage, std::optional<T> StageConfig::* field,
                     const char* variable) {
  return stage.config.*field ? "with()" : variable;
}

inline Devices map_devices_of(const Stage& stage, const PlanContext& context) {
  return setting_of(stage, context, &StageConfig::devices).value_or(Devices::kAuto);
}

}  // namespace hmr::detail::plan
