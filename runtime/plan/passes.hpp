// The passes. Each is defined in passes/, and optimizer.cpp has the table that orders them. A pass
// may depend only on its arguments, since every rank must reach the same plan.
#pragma once

#include <optional>

#include "plan/plan_context.hpp"
#include "plan/stage.hpp"

namespace hmr::detail::plan {

// These see the whole plan.
void check_settings(Plan& plan, const PlanContext& context);
void estimate_rows(Plan& plan, const PlanContext& context);
void order_join_sides(Plan& plan, const PlanContext& context);
void stream_joins(Plan& plan, const PlanContext& context);
void push_down(Plan& plan, const PlanContext& context);

// These complete a stage, and cannot be disabled.
void cut_input(Stage& stage, const PlanContext& context);
void obey_devices(Stage& stage, const PlanContext& context);
void obey_settings(Stage& stage, const PlanContext& context);
void choose_build_side(Stage& stage, const PlanContext& context);
void fix_order(Stage& stage, const PlanContext& context);

// These only make a stage faster.
void fuse_steps(Stage& stage, const PlanContext& context);
void size_splits(Stage& stage, const PlanContext& context);
void choose_devices(Stage& stage, const PlanContext& context);
void size_gpu_tasks(Stage& stage, const PlanContext& context);
void reuse_partitioning(Stage& stage, const PlanContext& context);
void keep_local(Stage& stage, const PlanContext& context);
void adapt_combiner(Stage& stage, const PlanContext& context);
void combine_per_node(Stage& stage, const PlanContext& context);
void route_by_tree(Stage& stage, const PlanContext& context);
void choose_channel(Stage& stage, const PlanContext& context);
void join_in_place(Stage& stage, const PlanContext& context);

// Whether a join may index the side that was computed first on every rank, and probe it with the
// other as that is made. The second is guessed to have `probe_rows`.
bool is_worth_streaming(const MaterializedDataset& first, double probe_rows,
                        std::uint64_t index_room, const Machine& machine);
// Whether the join of this stage can take its streamed side as it is. If not, that is stored first.
bool can_probe_stream(const Stage& stage, const PlanContext& context);

bool is_enabled(std::string_view pass, const PlanContext& context);

// Whether `fix_order` applies to the stage. Its input must then be given fixed cuts first.
bool must_fix_order(const Stage& stage, const PlanContext& context);

// Returns the stage's value of a setting, or else the job's.
template <class T>
std::optional<T> setting_of(const Stage& stage, const PlanContext& context,
                            std::optional<T> StageConfig::* field) {
  return stage.config.*field ? stage.config.*field : context.settings.stages.*field;
}

// The same for a setting that is `auto` by default.
template <class T>
T choice_of(const Stage& stage, const PlanContext& context, std::optional<T> StageConfig::* field) {
  return setting_of(stage, context, field).value_or(T::kAuto);
}

// Names where that value comes from, for the printed plan.
template <class T>
const char* source_of_setting(const Stage& stage, std::optional<T> StageConfig::* field,
                              const char* variable) {
  return stage.config.*field ? "with()" : variable;
}

// Whether a join's result must have an order that depends on neither the plan nor the ranks. A
// rerun mixes stored records with recomputed ones, though it may plan the join in another way.
inline bool needs_canonical_order(const Stage& stage, const PlanContext& context) {
  return context.settings.is_reproducible ||
         (stage.order_is_observed && !context.settings.checkpoint_dir.empty());
}

struct DeviceDemand {
  Devices devices;
  const char* setting;
};

// The devices that the user has asked for, for the stage's reduce_by_key or operator.
DeviceDemand reduce_demand_of(const Stage& stage, const PlanContext& context);

}  // namespace hmr::detail::plan
