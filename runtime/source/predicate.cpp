#include "source/predicate.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace hmr::detail {

Predicate Predicate::of(PredicateNode::Kind kind, std::vector<Predicate> parts) {
  Predicate whole{kind};
  for (Predicate& part : parts) {
    if (part.kind == kind) {
      std::ranges::move(part.children, std::back_inserter(whole.children));
    } else if (part.is_true()) {
      return {};
    } else {
      whole.children.push_back(std::move(part));
    }
  }
  return whole.children.size() == 1 ? std::move(whole.children.front()) : std::move(whole);
}

Predicate Predicate::rewritten(const std::function<Predicate(Predicate)>& replace) const {
  if (is_test()) return replace(*this);
  std::vector<Predicate> parts;
  parts.reserve(children.size());
  for (const Predicate& child : children) parts.push_back(child.rewritten(replace));
  return of(kind, std::move(parts));
}

}  // namespace hmr::detail
