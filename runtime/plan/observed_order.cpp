#include "plan/observed_order.hpp"

#include <ranges>

#include "plan/physical_operator.hpp"

namespace hmr::detail::plan {
namespace {

// A semi or an anti join asks only which keys its right side has.
bool is_filtering_join(const Node& node) {
  const auto* call = std::get_if<OperatorCall>(&node.op);
  const std::optional<JoinSpec> join = call != nullptr ? call->op->join_spec() : std::nullopt;
  return join && join->is_filter();
}

bool observes_its_inputs(const Node& node, bool is_observed) {
  const Overloaded of_op{
      [&](const MapOp& op) { return is_observed || op.step.kernel->observes_order; },
      [&](const ConfigureOp& /*op*/) { return is_observed; },
      [&](const OperatorCall& call) {
        return call.op->observes_input_order(*node.input, is_observed);
      },
      // A reducer by key commutes, and caches have a rule of their own.
      [](const auto& /*op*/) { return false; },
  };
  return std::visit(of_op, node.op);
}

}  // namespace

bool has_unique_keys(const Node& last, std::size_t columns) {
  for (const Node* node = &last;; node = node->input.get()) {
    if (const auto* reduce = std::get_if<ReduceByKeyOp>(&node->op)) {
      return reduce->keying.columns <= columns;
    }
    const auto* map = std::get_if<MapOp>(&node->op);
    const bool keeps_keys = map != nullptr ? map->step.kernel->keeps_keys
                                           : std::holds_alternative<ConfigureOp>(node->op);
    if (!keeps_keys) return false;
  }
}

std::unordered_set<const Node*> nodes_with_observed_order(std::span<const NodePtr> lineage,
                                                          bool lists_records,
                                                          bool has_checkpoints) {
  std::unordered_set<const Node*> observed;
  std::unordered_set<const Node*> cached;  // those whose order a cache will keep
  if (lists_records) observed.insert(lineage.back().get());
  for (const NodePtr& node : std::views::reverse(lineage)) {
    // One owner is `lineage`, and one is the node's first reader.
    const bool has_other_owners = node.use_count() > 2;
    const bool is_cached = cached.contains(node.get());
    if (is_cached && (has_other_owners || has_checkpoints)) observed.insert(node.get());
    if (observes_its_inputs(*node, observed.contains(node.get()))) {
      observed.insert({node->input.get(), is_filtering_join(*node) ? nullptr : node->other.get()});
    } else if (std::holds_alternative<CacheOp>(node->op) ||
               (is_cached && observes_its_inputs(*node, true))) {
      cached.insert({node->input.get(), node->other.get()});
    }
  }
  return observed;
}

}  // namespace hmr::detail::plan
