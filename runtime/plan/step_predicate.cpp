#include "plan/step_predicate.hpp"

#include <exception>
#include <utility>

namespace hmr::detail::plan {
namespace {

// Reads the predicate that starts at `next`, and moves `next` past it.
Predicate read_predicate(const PredicateNode*& next, const Step& step) {
  const PredicateNode& node = *next++;
  if (node.kind <= PredicateNode::kAny) {
    std::vector<Predicate> children(node.children);
    for (Predicate& child : children) child = read_predicate(next, step);
    return Predicate::of(node.kind, std::move(children));
  }
  try {
    return {node.kind,
            {},
            node.is_negated,
            static_cast<std::size_t>(node.column),
            step.kernel->operand(step.stage.get(), node.step, node.operand)};
  } catch (const std::exception&) {
    return {};  // the filter itself fails in the same way, if it comes to this operand
  }
}

}  // namespace

Predicate predicate_of(const Step& step) {
  const PredicateNode* next = step.kernel->flow.predicate;
  return next != nullptr ? read_predicate(next, step) : Predicate();
}

}  // namespace hmr::detail::plan
