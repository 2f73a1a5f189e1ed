// The closure of what a stage's type and its lambdas mention.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/check_calls.hpp"
#include "analysis/excerpts.hpp"

namespace hmrc {

class Dependencies {
 public:
  struct Obstacle {
    clang::SourceLocation place;
    std::string why;
  };

  Dependencies(const Unit& unit, const Survey& survey, const LiftedLambdas& lambdas,
               const CallChecker& calls);

  void add_type(clang::QualType type);

  // At namespace or class scope.
  [[nodiscard]] const Places& places() const { return places_; }
  // What must be moved out of functions, each after all that it mentions: a function (for its
  // template parameters), a local declaration, or a lambda's class.
  [[nodiscard]] const std::vector<const clang::Decl*>& hoisted() const { return hoisted_; }
  // The members of classes that a hoisted declaration names with no qualifier.
  [[nodiscard]] const auto& borrowed_members() const { return borrowed_members_; }
  [[nodiscard]] const std::vector<Obstacle>& obstacles() const { return obstacles_; }

 private:
  void add(const clang::Decl* decl);
  void add_lambda(const LiftedLambda& lambda);
  void add_local(const clang::Decl* decl, const clang::FunctionDecl* owner);
  void add_scope(const clang::FunctionDecl* function);
  void add_parts(const clang::Decl* decl);
  void add_class(const clang::CXXRecordDecl* record);
  void add_mentions(const clang::Decl* decl, const LiftedLambda* lambda = nullptr);
  void add_directive(const clang::UsingDirectiveDecl* directive);
  void mark(const clang::Decl* decl);
  [[nodiscard]] bool is_copied_whole(const clang::Decl* local) const;

  const Unit& unit_;
  const Survey& survey_;
  const LiftedLambdas& lambdas_;
  const CallChecker& calls_;
  std::set<const clang::Decl*> added_;
  std::set<const clang::FunctionDecl*> scopes_;
  std::vector<Range> copied_;  // the text of the functions and lambdas that are in the slice
  Places places_;
  std::vector<const clang::Decl*> hoisted_;
  std::map<const clang::Decl*, std::vector<const clang::NamedDecl*>> borrowed_members_;
  std::vector<Obstacle> obstacles_;
};

}  // namespace hmrc
