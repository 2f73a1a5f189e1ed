#include "analysis/checks/check_calls.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/eigen_types.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/checks/host_only.hpp"
#include "analysis/device/device_library.hpp"

namespace hmrc {
namespace {

using namespace clang;

struct Call {
  const FunctionDecl* callee;
  SourceLocation place;
};

struct Fault {
  HostOnly what;
  std::vector<Call> calls{};  // that lead there through a library, from the last to the first
  SourceLocation place{};

  [[nodiscard]] bool is_vague() const { return what.weight == HostOnly::Weight::kVague; }
};

void keep_weightier(std::optional<Fault>& kept, std::optional<Fault> other) {
  if (other && (!kept || other->what.weight > kept->what.weight)) kept = std::move(other);
}

// nvcc takes a constexpr function for host code if its result, a parameter or a variable is not
// literal, and drops a call of it. dsl/cuda/holders.cuh says what is done for constructors.
bool has_eigen_values(const FunctionDecl* function) {
  const auto holds = [](const ValueDecl* value) { return holds_eigen_object(value->getType()); };
  bool found =
      holds_eigen_object(function->getReturnType()) || llvm::any_of(function->parameters(), holds);
  if (function->isDefaulted() || !function->hasBody()) return found;
  const auto on_declaration = [&](const Decl* decl) {
    found |= isa<VarDecl>(decl) && holds(cast<VarDecl>(decl));
  };
  walk(function->getBody(), {.on_declaration = on_declaration});
  return found;
}

class CallChecker {
 public:
  explicit CallChecker(Unit& unit) : unit_(unit) {}

  // Returns a fault in library code, which the caller must report. Faults in the user's code are
  // reported where they are.
  const std::optional<Fault>& check(const FunctionDecl* function) {
    const auto [entry, is_new] = checked_.try_emplace(function);
    if (is_new) entry->second = first_fault(function);
    return entry->second;
  }

 private:
  std::optional<Fault> first_fault(const FunctionDecl* function) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (is_within(function, "hmr")) return hmr_function(function);
    unit_.program().eigen.is_called_by_lambdas |= is_within(function, "Eigen");
    if (is_provided_everywhere(function)) return std::nullopt;
    if ((!function->hasBody() && !function->isDefaulted()) ||
        (method != nullptr && method->isVirtual() && !isa<CXXDestructorDecl>(method))) {
      return Fault{host_only_function(function)};
    }
    if (is_within(function, "std") && has_eigen_values(function)) {
      return Fault{{"pass one of Eigen's objects by value through '" + short_name(function) +
                        "', which nvcc would leave out",
                    "write the step out, as in std::pair(a, b) for std::make_pair(a, b)"}};
    }
    std::optional<Fault> found;
    for (const FunctionDecl* implied : implied_callees(function)) {
      keep_weightier(found, check_call({implied, function->getLocation()}));
    }
    const bool is_users = unit_.is_users(function);
    if (is_users && !function->isDefaulted()) {
      report_all(function);
      return found;
    }
    for_each_evaluated(function, [&](const Stmt* statement) {
      if (!found || found->is_vague()) keep_weightier(found, check_statement(statement, is_users));
    });
    const bool is_for_cpu = !function->isConstexpr() && !function->isDefaulted();
    if (is_for_cpu && (!found || found->is_vague())) return Fault{host_only_function(function)};
    return found;
  }

  // One mistake shows in several nodes, so each line gets one error.
  void report_all(const FunctionDecl* function) {
    std::map<std::pair<FileID, unsigned>, std::optional<Fault>> by_line;
    SourceLocation place = function->getLocation();
    for_each_evaluated(function, [&](const Stmt* statement) {
      // A library's default argument counts as part of the call.
      const bool is_users = unit_.is_users(place_of(statement));
      if (is_users) place = place_of(statement);
      std::optional<Fault> fault = check_statement(statement, is_users);
      if (!fault) return;
      fault->place = place;
      keep_weightier(by_line[unit_.line_of(place)], std::move(fault));
    });
    for (const auto& [line, fault] : by_line) {
      if (fault && !(fault->is_vague() && unit_.has_error_on_line_of(fault->place))) report(*fault);
    }
  }

  // The functions of dsl/core run on every device, but may call what the user passes to them. A
  // Regex is allowed too, and keeps its stage on the CPUs.
  std::optional<Fault> hmr_function(const FunctionDecl* function) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    const StringRef header =
        unit_.sources().getFilename(unit_.sources().getFileLoc(function->getLocation()));
    const bool copies =
        isa<CXXConstructorDecl>(function) && !method->getParent()->hasTrivialDestructor();
    const bool is_vocabulary = header.contains("hmr/core/") ||
                               (method != nullptr && (exists_on_device(method->getParent()) ||
                                                      plain_name(method->getParent()) == "Regex"));
    const bool reads_counter = method != nullptr && plain_name(method->getParent()) == "Counter" &&
                               plain_name(method) == "value";
    if (copies || reads_counter || !is_vocabulary) {
      return Fault{{"call '" + short_name(function) + "'",
                    "call it before the operator, and capture its result",
                    HostOnly::Weight::kVague}};
    }
    if (!may_call_back(unit_, function)) return std::nullopt;
    std::optional<Fault> found;
    for_each_evaluated(function, [&](const Stmt* statement) {
      for (const FunctionDecl* callee : callees_of(statement)) {
        const bool leads_to_user =
            unit_.is_users(callee) || (is_within(callee, "hmr") && may_call_back(unit_, callee));
        if (leads_to_user && !found) found = check_call({callee, statement->getBeginLoc()});
      }
    });
    return found;
  }

  std::optional<Fault> check_statement(const Stmt* statement, bool is_users) {
    if (auto what = host_only_statement(statement, is_users)) return Fault{std::move(*what)};
    for (const FunctionDecl* callee : callees_of(statement)) {
      if (plain_name(callee) == "__assert_fail" && isa<CallExpr>(statement) && is_users) {
        rewrite_assert(statement->getBeginLoc());
      }
      if (auto fault = check_call({callee, place_of(statement)})) return fault;
    }
    return std::nullopt;
  }

  std::optional<Fault> check_call(Call call) {
    chain_.push_back(call);
    std::optional<Fault> fault = check(call.callee);
    chain_.pop_back();
    if (fault) fault->calls.push_back(call);
    return fault;
  }

  // The C library's assert would end the process, and on a GPU lose the record's location.
  void rewrite_assert(SourceLocation call) {
    const SourceManager& sources = unit_.sources();
    const bool is_written_out = unit_.spelling(call).has_value();
    SourceLocation name = call;
    if (!is_written_out) {
      while (sources.isMacroArgExpansion(name)) name = sources.getImmediateSpellingLoc(name);
      name = sources.getImmediateExpansionRange(name).getBegin();
    }
    if (const auto range = unit_.editable(name)) {
      add_once(unit_.program().edits,
               {*range, is_written_out ? "::hmr::detail::fail_assertion" : "HMR_ASSERT"});
    }
  }

  static SourceLocation place_of(const Stmt* statement) {
    const auto* expression = dyn_cast<Expr>(statement);
    return expression != nullptr ? expression->getExprLoc() : statement->getBeginLoc();
  }

  void report(const Fault& fault) {
    std::string action = fault.what.action;
    const std::string culprit = fault.calls.empty() ? "" : "'" + name_of(fault.calls.back()) + "'";
    if (action.find(culprit) == std::string::npos) action += ", as " + culprit + " does";
    unit_.error(fault.place, "an HMR_FN lambda cannot " + action + ": " + fault.what.advice);
    if (fault.calls.size() > 1 && !isa<CXXDestructorDecl>(fault.calls.back().callee)) {
      unit_.note(fault.calls.front().place,
                 "it comes to this call of '" + name_of(fault.calls.front()) + "'");
    }
    for (const Call& call : llvm::reverse(chain_)) {
      if (!unit_.is_users(call.place)) continue;
      const bool is_lambda = as_closure(dyn_cast<Decl>(call.callee->getDeclContext())) != nullptr;
      unit_.note(call.place, "reached through this call of " +
                                 (is_lambda ? "a lambda" : "'" + name_of(call) + "'"));
    }
  }

  // What a destructor frees, its class has allocated.
  static std::string name_of(const Call& call) {
    const auto* destructor = dyn_cast<CXXDestructorDecl>(call.callee);
    return short_name(destructor != nullptr ? cast<NamedDecl>(destructor->getParent())
                                            : call.callee);
  }

  Unit& unit_;
  std::map<const FunctionDecl*, std::optional<Fault>> checked_;
  std::vector<Call> chain_;
};

}  // namespace

void check_calls(Unit& unit, const std::vector<const LiftedLambda*>& lambdas) {
  CallChecker checker(unit);
  for (const LiftedLambda* lambda : lambdas) {
    for (const FunctionDecl* body : lambda->bodies) checker.check(body);
  }
}

}  // namespace hmrc
