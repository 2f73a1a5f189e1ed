#include "plan/fingerprint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/checksum.hpp"
#include "base/fault.hpp"
#include "base/pack.hpp"
#include "plan/observed_order.hpp"
#include "plan/physical_operator.hpp"

namespace hmr::detail {
namespace {

Mark mark_of(const Step& step) {
  return {"the values captured by the stage that ends at " + to_string(step.line),
          step.kernel->digest(step.stage.get()) ^ schema_hash(step.kernel->output)};
}

Mark mark_of(const ConfigureOp& op) {
  const auto& [devices, split_bytes, reduce_devices, combiner, gpu_task_bytes, channel, join] =
      op.config;
  const auto word = [](const auto& field) {
    return field ? static_cast<std::uint64_t>(*field) + 1 : 0;
  };
  const std::vector words{word(devices),  word(split_bytes),    word(reduce_devices),
                          word(combiner), word(gpu_task_bytes), word(channel),
                          word(join)};
  return {"what is given to with() at " + to_string(op.line), checksum_of(pack(words).text())};
}

Mark mark_of(const OperatorCall& call) {
  PhysicalOperator::Identity identity = call.op->identity();
  return {fmt::format("what is given to {} at {}", call.name, to_string(call.line)),
          checksum_of(pack(std::move(identity.arguments)).text()) + identity.id};
}

}  // namespace

std::uint64_t digest_of(Schema schema) {
  std::uint64_t digest = schema_hash(schema);
  for (const auto& [kind, element_bytes, elements, guarded, logical_type, scale] :
       columns_of(schema)) {
    digest = checksum_of(
        std::uint64_t{guarded} << 16 | static_cast<unsigned>(logical_type) << 8 | scale, digest);
  }
  return digest;
}

std::uint64_t digest_of(const LineageDigest& digest) {
  return checksum_of(digest.inputs, checksum_of(digest.captures, digest.code));
}

Mark mark_of(const Node& node) {
  const Overloaded mark{
      [](const SourceOp& op) { return Mark{op.what, op.digest}; },
      [](const LocalOp& op) { return Mark{"the vector given to parallelize", op.digest}; },
      [](const MapOp& op) { return mark_of(op.step); },
      [](const ReduceByKeyOp& op) { return mark_of(op.combine); },
      [](const OperatorCall& op) { return mark_of(op); },
      [](const CacheOp& /*op*/) { return Mark{"a cache", 0}; },
      [](const ConfigureOp& op) { return mark_of(op); },
      [](const StoredOp& op) { return Mark{"the cached dataset that is read", op.serial}; },
  };
  if (node.checkpoint)
    return {"the name of the checkpoint at " + to_string(node.checkpoint->line),
            checksum_of(node.checkpoint->name, node.checkpoint->use)};
  return std::visit(mark, node.op);
}

std::vector<Mark> fingerprint(const NodePtr& node) {
  std::vector<Mark> marks;
  const std::vector<NodePtr> lineage = lineage_of(node);
  marks.reserve(lineage.size());
  for (const NodePtr& each : lineage) marks.push_back(mark_of(*each));
  const auto is_cache = [](const NodePtr& each) {
    return std::holds_alternative<CacheOp>(each->op);
  };
  if (std::ranges::none_of(lineage, is_cache)) return marks;
  const auto observed = plan::nodes_with_observed_order(lineage, false, false);
  std::uint64_t ordered_shuffles = 0;
  for (const NodePtr& each : lineage) {
    const bool shuffles = std::holds_alternative<ReduceByKeyOp>(each->op) ||
                          std::holds_alternative<OperatorCall>(each->op);
    if (shuffles) ordered_shuffles = checksum_of(observed.count(each.get()), ordered_shuffles);
  }
  marks.push_back({"which datasets before a cache they still hold", ordered_shuffles});
  return marks;
}

}  // namespace hmr::detail
