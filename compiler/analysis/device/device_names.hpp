// The names of things in the CUDA file. The user's declarations keep their names, within the
// namespace `hmr_program`. A lambda or a local type is named through the struct that it was hoisted
// into.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/captures/lambdas.hpp"

namespace hmrc {

// A template parameter of such a struct: one of the user's, or the type of a stand-in.
struct HoistParameter {
  std::string name;
  bool is_pack;
  const clang::NamedDecl* users = nullptr;
  const StandIn* stand_in = nullptr;
};

// The packs come last. If there are several, each is wrapped in a list.
std::vector<HoistParameter> hoist_parameters(const LambdaEnvironment& around);
std::string hoist_arguments(const std::vector<HoistParameter>& parameters,
                            llvm::function_ref<std::string(const HoistParameter&)> spell);

// Whether a local type's prologue has declarations that a struct cannot hold, and so needs a
// namespace.
bool needs_namespace(const LambdaEnvironment& around);
bool is_namespace_business(const clang::Decl* entry);

// For a local type with no name, the one that it gets.
std::string name_of_local(const clang::TagDecl* type);

// The namespaces around and including `scope`, as "a::b::". Unnamed ones need no name.
std::string namespace_prefix(const clang::DeclContext* scope);

class DeviceNames {
 public:
  DeviceNames(const Unit& unit, const LiftedLambdas& lambdas, EnvironmentFinder& finder)
      : unit_(unit), lambdas_(lambdas), finder_(finder) {}

  [[nodiscard]] std::string type(clang::QualType type);
  [[nodiscard]] std::string stand_in_type(const StandIn& stand_in, clang::QualType type);
  // Returns the fully qualified name, which is valid anywhere in the file.
  [[nodiscard]] std::string qualified(const clang::NamedDecl* decl);
  [[nodiscard]] const std::string& hoisted(const LambdaEnvironment& around);
  // The struct of a local type, as named where that was in scope.
  [[nodiscard]] std::string scope_nearby(const clang::TagDecl* written);

 private:
  std::string tag(const clang::TagDecl* decl);
  std::string argument(const clang::TemplateArgument& argument);
  std::string hoisted_instance(const clang::TagDecl* instance);

  const Unit& unit_;
  const LiftedLambdas& lambdas_;
  EnvironmentFinder& finder_;
  std::map<clang::SourceLocation, std::string> names_;
  std::map<std::string, int> uses_;
};

}  // namespace hmrc
