#include "analysis/device/discarded_branches.hpp"

namespace hmrc {

using namespace clang;

void DiscardedBranches::meet(const IfStmt* choice, const ASTContext& ast) {
  if (!choice->isConstexpr()) return;
  const auto taken = choice->getNondiscardedCase(ast);
  if (taken) decided_.insert(choice->getIfLoc());
  for (const Stmt* text : {choice->getThen(), choice->getElse()}) {
    if (text == nullptr) continue;
    const Branch branch{choice->getIfLoc(), text == choice->getElse()};
    if (taken == text) {
      taken_.insert(branch);
    } else if (!released_.contains(text) && put_off_.emplace(text, branch).second) {
      order_.push_back(text);
    }
  }
}

std::vector<const Stmt*> DiscardedBranches::release() {
  std::vector<const Stmt*> live;
  std::erase_if(order_, [&](const Stmt* text) {
    const Branch branch = put_off_.at(text);
    if (!taken_.contains(branch) && decided_.contains(branch.choice)) return false;
    live.push_back(text);
    released_.insert(text);
    return put_off_.erase(text) != 0;
  });
  return live;
}

std::vector<Edit> DiscardedBranches::blanks(const Unit& unit) const {
  std::vector<Edit> edits;
  for (const Stmt* text : order_) {
    const SourceLocation choice = put_off_.at(text).choice;
    const auto range = choice.isFileID() ? unit.expansion(text->getSourceRange())
                                         : unit.spelling(text->getSourceRange());
    // In an instantiation, Clang has put a stub in its place.
    const auto* block = dyn_cast<CompoundStmt>(text);
    if (!range || isa<NullStmt>(text) || (block != nullptr && block->body_empty())) continue;
    const StringRef rest = StringRef(unit.program().files[range->file].text).substr(range->end);
    edits.push_back({*range, rest.ltrim().starts_with(";") ? "static_cast<void>(0)" : "{}"});
  }
  return edits;
}

}  // namespace hmrc
