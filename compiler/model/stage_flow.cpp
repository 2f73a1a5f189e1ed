#include "model/stage_flow.hpp"

#include <algorithm>

namespace hmrc {

Predicate Predicate::constant(bool holds) {
  return {{{holds ? PredicateNode::kAll : PredicateNode::kAny}}};
}

bool Predicate::is_constant() const {
  return nodes.size() == 1 && nodes.front().kind <= PredicateNode::kAny;
}

Predicate Predicate::combine(PredicateNode::Kind kind, const Predicate& a, const Predicate& b) {
  if (a.is_constant()) return a.nodes.front().kind == kind ? b : a;
  if (b.is_constant()) return b.nodes.front().kind == kind ? a : b;
  Predicate both{{{kind}}};
  for (const Predicate* part : {&a, &b}) {
    const bool is_spliced = part->nodes.front().kind == kind;
    both.nodes.front().children += is_spliced ? part->nodes.front().children : 1;
    both.nodes.insert(both.nodes.end(), part->nodes.begin() + (is_spliced ? 1 : 0),
                      part->nodes.end());
  }
  return both;
}

void StageFlow::merge(const StageFlow& other) {
  for (std::size_t column = 0; column < reads.size(); ++column) {
    reads[column] = reads[column] || other.reads[column];
  }
  const bool are_alike = sources.size() == other.sources.size();
  std::vector<int> common(are_alike ? sources.size() : 0, kComputed);
  for (const StageFlow* each : {static_cast<const StageFlow*>(this), &other}) {
    for (std::size_t output = 0; output < each->sources.size(); ++output) {
      const int source = each->sources[output];
      if (are_alike && sources[output] == other.sources[output]) {
        common[output] = source;
      } else if (source != kComputed) {
        reads[source] = true;
      }
    }
  }
  sources = std::move(common);
  if (predicate.nodes != other.predicate.nodes) predicate = {};
  is_pure &= other.is_pure;
}

}  // namespace hmrc
