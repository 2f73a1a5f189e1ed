// What a lambda or a local type uses from its enclosing functions. In CUDA code those functions are
// gone, and it is moved into a struct that provides just these things.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/ast/code_index.hpp"

namespace hmrc {

// A variable, a data member or `*this`, of which only the type is needed.
struct StandIn {
  std::string name;
  const clang::ValueDecl* variable = nullptr;
  std::string member{};
  clang::QualType type{};  // null if it depends on a template
  bool keeps_reference = true;

  [[nodiscard]] bool is_pack() const { return variable != nullptr && variable->isParameterPack(); }
  // Returns the declared type, or for a pack one type for each element.
  [[nodiscard]] std::vector<clang::QualType> types_at(const clang::Decl* instance) const;
};

// All of this refers to the code as it is written, and so serves every instantiation.
struct LambdaEnvironment {
  const clang::TagDecl* written;  // for a lambda, its closure
  std::vector<const clang::NamedDecl*> parameters{};
  std::vector<StandIn> stand_ins{};
  // Aliases, types, constants and using-directives, in the order of the source.
  std::vector<const clang::Decl*> prologue{};
  // The enclosing class, if the code names it or its members. The struct then stays inside that
  // class.
  const clang::CXXRecordDecl* home = nullptr;
};

class EnvironmentFinder {
 public:
  EnvironmentFinder(const Unit& unit, const CodeIndex& code_index)
      : unit_(unit), code_index_(code_index) {}

  // `captures` are stand-ins whether or not the body names them.
  const LambdaEnvironment& add_lambda(const CodeIndex::LambdaText& text,
                                      std::vector<StandIn> captures);
  // Returns the environment of a local type, or of a lambda that has been added.
  const LambdaEnvironment& of(const clang::TagDecl* instance);

 private:
  class Search;

  const Unit& unit_;
  const CodeIndex& code_index_;
  std::map<clang::SourceLocation, LambdaEnvironment> found_;
};

// Whether `decl` is a type that is declared directly in a function, and is not a lambda.
bool is_local_type(const clang::Decl* decl);

// The local type that an entry of a prologue is, names, or is an enumerator of; null for any other.
const clang::TagDecl* type_declared_by(const clang::Decl* entry);

// The innermost class around `decl` that is not local.
const clang::CXXRecordDecl* home_of(const clang::Decl* decl);

// Whether a local variable is a constant wherever these instantiations stand.
bool is_local_constant(const clang::ValueDecl* written,
                       const std::vector<const clang::Decl*>& instances);

// The type of `decl`, or null if that depends on a template.
clang::QualType fixed_type(const clang::ValueDecl* decl);

}  // namespace hmrc
