#include "plan/optimizer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <variant>

#include "base/check.hpp"
#include "base/fault.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

using PlanPass = void (*)(Plan&, const PlanContext&);
using StagePass = void (*)(Stage&, const PlanContext&);

struct Pass {
  std::string_view name;  // in HMR_DISABLED_PASSES; empty if the pass cannot be disabled
  std::variant<PlanPass, StagePass> run;
};

constexpr auto kPasses = std::to_array<Pass>({
    {"", check_settings},
    {"", estimate_rows},
    {"", order_join_sides},
    {"fusion", stream_joins},
    {"pushdown", push_down},

    {"fusion", fuse_steps},
    {"grain", size_splits},
    {"", cut_input},  // the cost model counts in splits
    {"", obey_devices},
    {"devices", choose_devices},
    {"", obey_settings},  // the combiners follow the devices
    {"grain", size_gpu_tasks},
    {"locality", reuse_partitioning},  // it may find that there is nothing to combine or to send
    {"locality", keep_local},
    {"combiner", adapt_combiner},
    {"hierarchy", combine_per_node},
    {"tree", route_by_tree},
    {"channel", choose_channel},
    {"", choose_build_side},
    {"broadcast", join_in_place},
    {"", fix_order},
});

void verify(const Work& work, const Machine& machine) {
  check(!work.uses_gpus() || (work.has_kernels && machine.gpus != 0),
        "a GPU's work has kernels and a GPU");
}

// Checks what the executor relies on, and no pass may break.
void verify(const Stage& stage, const Machine& machine) {
  check(!stage.scan.listed != !stage.scan.stored, "a stage has one input");
  check(!stage.maps.empty() || stage.scan.stored, "a source is read by a map");
  for (const Work& map : stage.maps) verify(map, machine);
  if (stage.reduce) verify(*stage.reduce, machine);
  check(stage.combines() || (!stage.cpu_combiner && !stage.gpu_combiner),
        "a combiner has a reducer");
  check(stage.op || stage.shuffle.has_value() == (stage.ending != Ending::kCache),
        "only a cache or an operator sends nothing");
  check(!stage.shuffle || stage.shuffle->route != Shuffle::kNone || stage.has_partitioned_inputs(),
        "only partitioned records skip the shuffle");
}

}  // namespace

bool is_enabled(std::string_view pass, const PlanContext& context) {
  return std::ranges::count(context.settings.disabled_passes, pass) == 0;
}

void optimize_plan(Plan& plan, const PlanContext& context) {
  for (const Pass& pass : kPasses) {
    const PlanPass* run = std::get_if<PlanPass>(&pass.run);
    if (run != nullptr && is_enabled(pass.name, context)) (*run)(plan, context);
  }
}

void optimize_stage(Stage& stage, const PlanContext& context) {
  for (const Pass& pass : kPasses) {
    const StagePass* run = std::get_if<StagePass>(&pass.run);
    if (run == nullptr || !is_enabled(pass.name, context)) continue;
    (*run)(stage, context);
    verify(stage, context.machine);
  }
}

std::vector<std::string> parse_pass_names(std::string_view list) {
  std::vector<std::string> all;
  for (const Pass& pass : kPasses) {
    if (!pass.name.empty() && std::ranges::find(all, pass.name) == all.end()) {
      all.emplace_back(pass.name);
    }
  }

  constexpr std::string_view kBetween = ", ";
  std::vector<std::string> names;
  for (auto start = list.find_first_not_of(kBetween); start != std::string_view::npos;) {
    const std::string_view name = list.substr(start, list.find_first_of(kBetween, start) - start);
    start = list.find_first_not_of(kBetween, start + name.size());
    if (name == "all") {
      names = all;
    } else if (std::ranges::find(all, name) != all.end()) {
      names.emplace_back(name);
    } else {
      throw Error(fmt::format("HMR_DISABLED_PASSES: {} is not a pass: give all, or some of {}",
                              in_quotes(name), fmt::join(all, ", ")));
    }
  }
  return names;
}

}  // namespace hmr::detail::plan
