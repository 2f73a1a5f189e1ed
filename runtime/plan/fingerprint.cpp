#include "plan/fingerprint.hpp"

#include <functional>
#include <string_view>

#include "base/fault.hpp"
#include "base/pack.hpp"

namespace hmr::detail {
namespace {

Mark mark_of(const Step& step) {
  return {"the values captured by the stage that ends at " + to_string(step.line),
          step.kernel->digest(step.stage.get()) ^ schema_hash(step.kernel->output)};
}

Mark mark_of(const ConfigureOp& op) {
  const auto& [devices, split_bytes, reduce_devices, combiner, gpu_task_bytes, channel] = op.config;
  const auto word = [](const auto& field) {
    return field ? static_cast<std::uint64_t>(*field) + 1 : 0;
  };
  const std::vector words{word(devices),  word(split_bytes),    word(reduce_devices),
                          word(combiner), word(gpu_task_bytes), word(channel)};
  return {"what is given to with() at " + to_string(op.line),
          std::hash<std::string_view>()(pack(words).text())};
}

}  // namespace

std::vector<Mark> fingerprint(const NodePtr& node) {
  const Overloaded mark{
      [](const SourceOp& op) { return Mark{op.what, op.digest}; },
      [](const LocalOp& op) { return Mark{"the vector given to parallelize", op.digest}; },
      [](const MapOp& op) { return mark_of(op.step); },
      [](const ReduceByKeyOp& op) { return mark_of(op.combine); },
      [](const SortOp& /*op*/) { return Mark{"a sort", 0}; },
      [](const CacheOp& /*op*/) { return Mark{"a cache", 0}; },
      [](const ConfigureOp& op) { return mark_of(op); },
      [](const StoredOp& op) { return Mark{"the cached dataset that is read", op.serial}; },
  };
  std::vector<Mark> marks;
  for (const NodePtr& each : lineage_of(node)) marks.push_back(std::visit(mark, each->op));
  return marks;
}

}  // namespace hmr::detail
