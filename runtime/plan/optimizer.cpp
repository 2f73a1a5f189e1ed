#include "plan/optimizer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/check.hpp"
#include "base/fault.hpp"
#include "plan/passes.hpp"
#include "plan/predict.hpp"

namespace hmr::detail::plan {
namespace {

struct Pass {
  std::string_view name;  // by which it is switched off; empty if it cannot be
  void (*run)(Stage&, const PlanContext&);
};

constexpr auto kPasses = std::to_array<Pass>({
    {"fusion", fuse_steps},
    {"grain", size_splits},
    {"", cut_input},  // the cost model counts in splits
    {"", obey_devices},
    {"devices", choose_devices},
    {"", obey_settings},  // the combiners follow the devices
    {"grain", size_gpu_tasks},
    {"locality", keep_local},  // it may find that there is nothing to combine or to send
    {"combiner", adapt_combiner},
    {"hierarchy", combine_per_node},
    {"tree", route_by_tree},
    {"channel", choose_channel},
    {"", choose_sides},
    {"broadcast", broadcast_small_side},
    {"", fix_order},
});

template <class AnyWork>
void verify(const AnyWork& work, const Machine& machine) {
  check(work.cpu || work.gpu, "a work has a device");
  check(!work.gpu || (work.has_kernels && machine.gpus != 0), "a GPU's work has kernels and a GPU");
}

// What the engine counts on, and no pass may break.
void verify(const Stage& stage, const Machine& machine) {
  check(!stage.scan.listed != !stage.scan.held, "a stage has one input");
  check(!stage.maps.empty() || stage.scan.held, "a source is read by a map");
  for (const MapWork& map : stage.maps) verify(map, machine);
  if (stage.reduce) verify(*stage.reduce, machine);
  check(stage.combines() || (!stage.cpu_combiner && !stage.gpu_combiner),
        "a combiner has a reducer");
  check(stage.arrangement || stage.shuffle.has_value() == (stage.ending != Ending::kCache),
        "only a cache or an arrangement sends nothing");
  if (stage.shuffle && stage.shuffle->route == Shuffle::kNone) {
    check(stage.scan.held && stage.scan.held->buckets == stage.shuffle->buckets,
          "only records that are in their buckets skip the shuffle");
  }
}

}  // namespace

void refine(Stage& stage, const PlanContext& context) {
  const std::vector<std::string>& disabled = context.settings.disabled_passes;
  for (const auto& [name, run] : kPasses) {
    if (std::ranges::find(disabled, name) != disabled.end()) continue;
    run(stage, context);
    verify(stage, context.machine);
  }
}

std::shared_ptr<MaterializedDataset> predict_records(const Stage& stage,
                                                     const PlanContext& context) {
  MaterializedDataset held =
      stage.maps.empty() ? *stage.scan.held
                         : MaterializedDataset{nullptr, stage.scan.splits, stage.scan.bytes};
  for (const MapWork& map : stage.maps) {
    held.bytes = predict_output(map.key, held.bytes, context);
    held.share_on_gpus = !map.cpu && map.gpu && map.gpu->keeps_output ? 1 : 0;
  }
  held.buckets = stage.output_buckets();
  if (stage.other) held.bytes += stage.other->held->bytes;
  if (stage.reduce) {
    held.bytes = predict_output(stage.reduce->key, held.bytes, context);
    if (held.buckets != 0) held.splits = held.buckets;
    held.share_on_gpus = stage.reduce->cpu ? 0 : 1;
    held.data = nullptr;
  }
  return std::make_shared<MaterializedDataset>(std::move(held));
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
