// CUDA adds global overloads, so an unqualified `abs(0.5)` or `sqrt(2.0f)` may call another
// function than on the host. The user's own names, which are now in a namespace, would also hide
// the library's. So each library function that is called without qualification is declared again,
// as the host saw it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

class LibraryNames {
 public:
  explicit LibraryNames(const Unit& unit) : unit_(unit) {}

  void note_use(const clang::Stmt* statement);
  // Of a template such as std::numeric_limits, which must be specialized where the user's `std` is.
  void note_specialization(const clang::Decl* decl);

  [[nodiscard]] std::vector<SlicePiece> pieces() const;

 private:
  [[nodiscard]] std::string global_declaration(const std::string& name, bool is_in_std) const;

  const Unit& unit_;
  std::set<std::string> functions_;
  std::set<std::string> found_by_arguments_;
  std::set<std::string> specialized_;
};

}  // namespace hmrc
