#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/lambdas.hpp"

namespace hmrc {

// Follows everything that lifted lambdas call, through the standard library too, and reports what
// only the CPU can do: at the user's last line on the way there, with the calls that led to it.
class CallChecker {
 public:
  explicit CallChecker(Unit& unit) : unit_(unit) {}

  void check(const LiftedLambda& lambda);

  // The user's functions that a checked lambda can reach.
  [[nodiscard]] std::vector<const clang::FunctionDecl*> reached_from(
      const clang::CXXRecordDecl* closure) const;

 private:
  struct Call {
    const clang::FunctionDecl* callee;
    clang::SourceLocation place;
  };
  struct Checked {
    std::vector<const clang::FunctionDecl*> callees;
    std::string fault;  // of a library function; the user's own are reported where they are
  };

  const std::string& check_function(const clang::FunctionDecl* function);
  std::string check_statement(const clang::Stmt* statement, Checked& caller);
  void note_assert(clang::SourceLocation call);
  void report(const clang::Stmt* statement, const std::string& fault);

  Unit& unit_;
  std::map<const clang::FunctionDecl*, Checked> checked_;
  std::vector<Call> chain_;
};

}  // namespace hmrc
