// The transitive closure of the declarations that a stage's type and its lambdas mention.
#pragma once

#include <set>
#include <vector>

#include "analysis/captures/lambdas.hpp"
#include "analysis/device/discarded_branches.hpp"

namespace hmrc {

struct SliceContents {
  // The locations of their names, which a template shares with its instantiations. Any other
  // declaration is left out, down to single members of a class.
  std::set<clang::SourceLocation> places;
  std::vector<const clang::Decl*> texts;  // all that was read: templates and their instantiations
  std::vector<const clang::FunctionDecl*> only_declared;  // since their presence may be tested
  std::vector<const clang::NamespaceDecl*> namespaces;
  std::vector<const LambdaEnvironment*> hoisted;         // each after those that it names
  std::set<clang::SourceLocation> default_initializers;  // the fields whose own is used
  DiscardedBranches branches;
};

// `types` are those of the stages.
SliceContents find_dependencies(Unit& unit, const LiftedLambdas& lambdas, EnvironmentFinder& finder,
                                const std::vector<clang::QualType>& types);

}  // namespace hmrc
