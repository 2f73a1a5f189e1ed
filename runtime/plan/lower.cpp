#include "plan/lower.hpp"

#include <utility>

#include "base/fault.hpp"
#include "device/variants.hpp"

namespace hmr::detail::plan {
namespace {

template <class AnyWork>
AnyWork work_of(const Step& step) {
  return {.steps = {step}, .has_kernels = find_device_kernel(*step.kernel) != nullptr};
}

void override_with(StageConfig& config, const StageConfig& later) {
  const auto take = [](auto& field, const auto& given) {
    if (given) field = given;
  };
  take(config.devices, later.devices);
  take(config.split_bytes, later.split_bytes);
  take(config.reduce_devices, later.reduce_devices);
  take(config.combiner, later.combiner);
  take(config.gpu_task_bytes, later.gpu_task_bytes);
  take(config.channel, later.channel);
}

class Lowering {
 public:
  void add(const NodePtr& node) {
    const Overloaded add_op{
        [&](const SourceOp& op) { begin(op.name, false); },
        [&](const LocalOp& /*op*/) { begin("stored records", true); },
        [&](const StoredOp& /*op*/) { begin("stored records", true); },
        [&](const MapOp& op) { open_.maps.push_back(work_of<MapWork>(op.step)); },
        [&](const ConfigureOp& op) {
          override_with(open_.config, op.config);
          open_.configured_at = op.line;
        },
        [&](const ReduceByKeyOp& op) {
          open_.maps.push_back(work_of<MapWork>(op.combine));
          open_.shuffle.emplace();
          open_.reduce = work_of<ReduceWork>(op.merge);
          end(Ending::kReduceByKey, "reduce_by_key at " + to_string(op.merge.line), node->schema);
        },
        [&](const SortOp& op) {
          open_.ordering = op.ordering;
          open_.shuffle.emplace();
          open_.reduce.emplace();
          end(Ending::kSort, "sort_by_key at " + to_string(op.line), node->schema);
        },
        [&](const CacheOp& op) {
          open_.cache = node;
          end(Ending::kCache, "cache at " + to_string(op.line), node->schema);
        },
    };
    std::visit(add_op, node->op);
  }

  std::deque<Stage> finish(const Action& action, Schema schema) {
    open_.shuffle = Shuffle{.route = Shuffle::kToRoot};
    if (action.merge) open_.reduce = ReduceWork{.steps = {*action.merge}};
    end(action.ending, action.name, schema);
    return std::move(stages_);
  }

 private:
  void begin(std::string name, bool is_stored) {
    open_ = {.scan = {std::move(name)}};
    reads_stored_ = is_stored;
  }

  void end(Ending ending, std::string output, Schema schema) {
    const bool only_keeps = ending == Ending::kCache || ending == Ending::kSort;
    if (open_.maps.empty() && !(only_keeps && reads_stored_)) open_.maps.emplace_back();
    open_.ending = ending;
    open_.output = std::move(output);
    open_.schema = schema;
    stages_.push_back(std::move(open_));
    begin("stored records", true);
  }

  std::deque<Stage> stages_;
  Stage open_;
  bool reads_stored_ = false;
};

}  // namespace

Plan lower(const NodePtr& node, const Action& action) {
  const std::vector<NodePtr> lineage = lineage_of(node);
  Lowering lowering;
  for (const NodePtr& each : lineage) lowering.add(each);
  return {action.name, lineage.front(), lowering.finish(action, node->schema)};
}

}  // namespace hmr::detail::plan
