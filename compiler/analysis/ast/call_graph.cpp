#include "analysis/ast/call_graph.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/ast/code_index.hpp"
#include "analysis/ast/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

void add_callee(const Decl* decl, std::vector<const FunctionDecl*>& callees) {
  const auto* function = dyn_cast_or_null<FunctionDecl>(decl);
  if (function == nullptr) return;
  add_once(callees, function->getDefinition() != nullptr ? function->getDefinition() : function);
}

void add_destructor(QualType type, std::vector<const FunctionDecl*>& callees) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && !record->hasTrivialDestructor()) {
    add_callee(record->getDestructor(), callees);
  }
}

void add_referents(const APValue& value, std::vector<const ValueDecl*>& found) {
  if (value.isLValue()) {
    if (const auto* named = value.getLValueBase().dyn_cast<const ValueDecl*>())
      add_once(found, named);
  } else if (value.isMemberPointer()) {
    if (value.getMemberPointerDecl() != nullptr) add_once(found, value.getMemberPointerDecl());
  } else if (value.isArray()) {
    for (unsigned i = 0; i < value.getArrayInitializedElts(); ++i) {
      add_referents(value.getArrayInitializedElt(i), found);
    }
  } else if (value.isStruct()) {
    for (unsigned i = 0; i < value.getStructNumBases(); ++i)
      add_referents(value.getStructBase(i), found);
    for (unsigned i = 0; i < value.getStructNumFields(); ++i)
      add_referents(value.getStructField(i), found);
  }
}

// `is_open` holds the functions that have been entered, and whether each is still on the call
// stack.
bool comes_back(const Unit& unit, const FunctionDecl* function,
                std::map<const FunctionDecl*, bool>& is_open) {
  const auto [entry, is_new] = is_open.emplace(function, true);
  if (!is_new) return entry->second;
  bool found = false;
  for_each_evaluated(function, [&](const Stmt* statement) {
    for (const FunctionDecl* callee : callees_of(statement)) {
      found = found || (may_call_back(unit, callee) && comes_back(unit, callee, is_open));
    }
  });
  entry->second = false;
  return found;
}

}  // namespace

std::vector<const ValueDecl*> named_through(const ValueDecl* named) {
  std::vector<const ValueDecl*> found{named};
  for (std::size_t i = 0; i < found.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const auto* variable = dyn_cast<VarDecl>(found[i]);
    if (variable == nullptr || variable->getType()->isArithmeticType() ||
        !(variable->hasGlobalStorage() ||
          variable->isUsableInConstantExpressions(named->getASTContext()))) {
      continue;
    }
    const Expr* initializer = variable->getAnyInitializer(variable);
    if (initializer == nullptr || initializer->isValueDependent()) continue;
    if (const APValue* value = variable->evaluateValue()) add_referents(*value, found);
  }
  return found;
}

std::vector<const FunctionDecl*> callees_of(const Stmt* statement) {
  std::vector<const FunctionDecl*> callees;
  if (const auto* call = dyn_cast<CallExpr>(statement)) {
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
    add_callee(call->getDirectCallee(), callees);
    // A lambda that turns into a pointer is called through code that only the compiler has.
    if (isa_and_nonnull<CXXConversionDecl>(method) && method->getParent()->isLambda()) {
      llvm::append_range(callees, call_operators(method->getParent()));
    }
  } else if (const auto* name = dyn_cast<DeclRefExpr>(statement)) {
    for (const ValueDecl* each : named_through(name->getDecl())) add_callee(each, callees);
  } else if (const auto* construction = dyn_cast<CXXConstructExpr>(statement)) {
    // What is constructed is also destroyed, and that is where a container's memory shows.
    add_destructor(construction->getType(), callees);
    add_callee(construction->getConstructor(), callees);
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(statement)) {
    add_callee(inherited->getConstructor(), callees);
  } else if (isa<CXXBindTemporaryExpr, InitListExpr>(statement) &&
             !cast<Expr>(statement)->getType().isNull()) {
    add_destructor(cast<Expr>(statement)->getType(), callees);
  }
  return callees;
}

std::vector<const FunctionDecl*> implied_callees(const FunctionDecl* function) {
  std::vector<const FunctionDecl*> callees;
  const auto* destructor = dyn_cast<CXXDestructorDecl>(function);
  if (destructor == nullptr || destructor->getParent()->isUnion()) return callees;
  for (const auto& base : destructor->getParent()->bases()) add_destructor(base.getType(), callees);
  for (const auto* field : destructor->getParent()->fields())
    add_destructor(field->getType(), callees);
  return callees;
}

bool may_call_back(const Unit& unit, const FunctionDecl* function) {
  if (!is_within(function, "hmr")) return true;
  const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
  if (arguments == nullptr) return false;
  bool has_users_type = false;
  for (const TemplateArgument& each : arguments->asArray()) {
    for_each_tag(each, [&](const TagDecl* tag) { has_users_type |= unit.is_users(tag); });
  }
  return has_users_type;
}

std::vector<const FunctionDecl*> reached_from(const Unit& unit,
                                              std::vector<const FunctionDecl*> roots) {
  std::vector<const FunctionDecl*> reached = std::move(roots);
  std::set<const FunctionDecl*> seen(reached.begin(), reached.end());
  const auto add = [&](const std::vector<const FunctionDecl*>& callees) {
    for (const FunctionDecl* callee : callees) {
      if (may_call_back(unit, callee) && seen.insert(callee).second) reached.push_back(callee);
    }
  };
  for (std::size_t i = 0; i < reached.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    add(implied_callees(reached[i]));
    for_each_evaluated(reached[i], [&](const Stmt* statement) { add(callees_of(statement)); });
  }
  std::erase_if(reached, [&](const FunctionDecl* function) { return !unit.is_users(function); });
  return reached;
}

bool can_recurse(const Unit& unit, const std::vector<const FunctionDecl*>& roots) {
  std::map<const FunctionDecl*, bool> is_open;
  return llvm::any_of(roots,
                      [&](const FunctionDecl* each) { return comes_back(unit, each, is_open); });
}

}  // namespace hmrc
