// The branches of `if constexpr` that no kernel takes. They may hold anything, such as logging, and
// are left out of CUDA code.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

class DiscardedBranches {
 public:
  // Must be called for each `if` that is read, in templates and in their instantiations.
  void meet(const clang::IfStmt* choice, const clang::ASTContext& ast);
  // Whether the statement must not be read yet. A template's branch waits for its instantiations.
  [[nodiscard]] bool is_put_off(const clang::Stmt* statement) const {
    return put_off_.contains(statement);
  }
  // Returns the branches that have turned out to be taken, or that nothing has decided. They may
  // now be read.
  std::vector<const clang::Stmt*> release();

  [[nodiscard]] std::vector<Edit> blanks(const Unit& unit) const;

 private:
  struct Branch {
    clang::SourceLocation choice;
    bool is_else;

    auto operator<=>(const Branch& other) const {
      return std::pair(choice.getRawEncoding(), is_else) <=>
             std::pair(other.choice.getRawEncoding(), other.is_else);
    }
  };

  std::set<clang::SourceLocation> decided_;
  std::set<Branch> taken_;
  std::map<const clang::Stmt*, Branch> put_off_;
  std::set<const clang::Stmt*> released_;
  std::vector<const clang::Stmt*>
      order_;  // in which they were put off, for the same output each time
};

}  // namespace hmrc
