#include "plan/observed_order.hpp"

#include <ranges>

namespace hmr::detail::plan {
namespace {

// Whether no two records of `node` agree in their first `columns` columns.
bool has_unique_keys(const Node* node, std::size_t columns) {
  for (;; node = node->input.get()) {
    if (const auto* reduce = std::get_if<ReduceByKeyOp>(&node->op)) {
      return reduce->keying.columns <= columns;
    }
    const auto* map = std::get_if<MapOp>(&node->op);
    const bool keeps_keys = map != nullptr ? map->step.kernel->keeps_keys
                                           : std::holds_alternative<ConfigureOp>(node->op);
    if (!keeps_keys) return false;
  }
}

// A stable sort shows its input's order only among different records with equal keys.
bool may_have_ties(const Sorting& how, const Node& input) {
  if (how.key_columns == 0 || how.ordering.calls_user_code) return true;
  return how.key_columns != input.schema.size && !has_unique_keys(&input, how.key_columns);
}

bool observes_its_inputs(const Node& node, bool is_observed) {
  const Overloaded of_arrangement{
      [&](const Sorting& how) { return is_observed && may_have_ties(how, *node.input); },
      [&](const Joining& /*how*/) { return is_observed; },
      [&](const Uniting& /*how*/) { return is_observed; },
      [&](const Repartitioning& /*how*/) { return is_observed; },
      // The others go by position, or pass a key's values to a lambda in their order.
      [](const auto& /*how*/) { return true; },
  };
  const Overloaded of_op{
      [&](const MapOp& op) { return is_observed || op.step.kernel->observes_order; },
      [&](const ConfigureOp& /*op*/) { return is_observed; },
      [&](const ArrangeOp& op) { return std::visit(of_arrangement, op.how); },
      // A reducer by key commutes, and caches have a rule of their own.
      [](const auto& /*op*/) { return false; },
  };
  return std::visit(of_op, node.op);
}

}  // namespace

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
      observed.insert({node->input.get(), node->other.get()});
    } else if (std::holds_alternative<CacheOp>(node->op) ||
               (is_cached && observes_its_inputs(*node, true))) {
      cached.insert({node->input.get(), node->other.get()});
    }
  }
  return observed;
}

}  // namespace hmr::detail::plan
