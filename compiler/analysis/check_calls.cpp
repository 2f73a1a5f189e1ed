#include "analysis/check_calls.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/host_only.hpp"
#include "analysis/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

void add_destructor(QualType type, std::vector<const FunctionDecl*>& callees) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && record->getDestructor() != nullptr) {
    callees.push_back(record->getDestructor());
  }
}

std::vector<const FunctionDecl*> callees_of(const Stmt* statement) {
  std::vector<const FunctionDecl*> callees;
  if (const auto* call = dyn_cast<CallExpr>(statement)) {
    if (call->getDirectCallee() != nullptr) callees.push_back(call->getDirectCallee());
  } else if (const auto* construction = dyn_cast<CXXConstructExpr>(statement)) {
    // What is constructed is also destroyed, and that is where a container's memory shows.
    add_destructor(construction->getType(), callees);
    callees.push_back(construction->getConstructor());
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(statement)) {
    callees.push_back(inherited->getConstructor());
  } else if (const auto* temporary = dyn_cast<CXXBindTemporaryExpr>(statement)) {
    add_destructor(temporary->getType(), callees);
  }
  return callees;
}

// A destructor's body does not show that it destroys the members and bases.
std::vector<const FunctionDecl*> implied_callees(const FunctionDecl* function) {
  std::vector<const FunctionDecl*> callees;
  const auto* destructor = dyn_cast<CXXDestructorDecl>(function);
  if (destructor == nullptr) return callees;
  for (const auto& base : destructor->getParent()->bases()) add_destructor(base.getType(), callees);
  for (const auto* field : destructor->getParent()->fields())
    add_destructor(field->getType(), callees);
  return callees;
}

const FunctionDecl* definition_or_self(const FunctionDecl* function) {
  return function->getDefinition() != nullptr ? function->getDefinition() : function;
}

}  // namespace

void CallChecker::check(const LiftedLambda& lambda) {
  for (const FunctionDecl* body : call_operators(lambda.expression->getLambdaClass())) {
    check_function(body);
  }
}

// Returns the fault that the caller must answer for.
const std::string& CallChecker::check_function(const FunctionDecl* function) {
  const auto [entry, is_new] = checked_.try_emplace(function);
  Checked& checked = entry->second;
  if (!is_new || is_provided_everywhere(function)) return checked.fault;
  if (!function->hasBody() && !function->isDefaulted()) {
    return checked.fault = host_only_external(function);
  }
  for (const FunctionDecl* implied : implied_callees(function)) {
    checked.callees.push_back(definition_or_self(implied));
    if (checked.fault.empty()) checked.fault = check_function(checked.callees.back());
  }
  const bool is_users = unit_.is_users(function) && !function->isDefaulted();
  bool reported = false;  // one mistake often shows in several nodes of a statement
  for_each_evaluated(function, [&](const Stmt* statement) {
    if (!checked.fault.empty() || reported) return;
    const std::string fault = check_statement(statement, checked);
    if (fault.empty()) return;
    if (is_users) {
      report(statement, fault);
      reported = true;
    } else {
      checked.fault = fault;
    }
  });
  return checked.fault;
}

std::string CallChecker::check_statement(const Stmt* statement, Checked& caller) {
  if (std::string fault = host_only_statement(statement); !fault.empty()) return fault;
  for (const FunctionDecl* callee : callees_of(statement)) {
    if (callee->getIdentifier() != nullptr && callee->getName() == "__assert_fail") {
      note_assert(statement->getBeginLoc());
    }
    caller.callees.push_back(definition_or_self(callee));
    chain_.push_back({callee, statement->getBeginLoc()});
    std::string fault = check_function(caller.callees.back());
    chain_.pop_back();
    if (!fault.empty()) return fault;
  }
  return "";
}

void CallChecker::note_assert(SourceLocation call) {
  if (!call.isMacroID()) return;
  const auto name = unit_.spelling(unit_.sources().getImmediateExpansionRange(call).getBegin());
  std::vector<Range>& asserts = unit_.program().asserts;
  if (name && unit_.text(*name) == "assert" && !llvm::is_contained(asserts, *name)) {
    asserts.push_back(*name);
  }
}

void CallChecker::report(const Stmt* statement, const std::string& fault) {
  unit_.error(statement->getBeginLoc(), "an HMR_FN lambda cannot " + fault);
  for (const Call& call : llvm::reverse(chain_)) {
    if (!unit_.is_users(call.place)) continue;
    unit_.note(call.place, "reached through this call of '" + call.callee->getNameAsString() + "'");
  }
}

std::vector<const FunctionDecl*> CallChecker::reached_from(const CXXRecordDecl* closure) const {
  std::vector<const FunctionDecl*> reached = call_operators(closure);
  std::set<const FunctionDecl*> seen(reached.begin(), reached.end());
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const FunctionDecl* callee : checked_.at(reached[i]).callees) {
      if (seen.insert(callee).second) reached.push_back(callee);
    }
  }
  std::erase_if(reached, [&](const FunctionDecl* function) { return !unit_.is_users(function); });
  return reached;
}

}  // namespace hmrc
