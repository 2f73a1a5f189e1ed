// What things are called in the CUDA file. The user's declarations keep their names, within the
// namespace `program`. A function that holds a lambda becomes a namespace, and the lambda a struct.
#pragma once

#include <map>
#include <string>

#include "analysis/unit.hpp"

namespace hmrc {

class DeviceNames {
 public:
  explicit DeviceNames(const Unit& unit) : unit_(unit) {}

  [[nodiscard]] std::string type(clang::QualType type);
  [[nodiscard]] std::string argument(const clang::TemplateArgument& argument);
  // The namespace, within `program`, that stands for a namespace or a function.
  [[nodiscard]] std::string scope(const clang::DeclContext* context);
  [[nodiscard]] std::string functor(const clang::CXXRecordDecl* closure);

 private:
  std::string tag(const clang::TagDecl* decl);
  std::string qualifier(const clang::Decl* decl);
  const std::string& unique(const clang::Decl* decl, const std::string& wanted);

  const Unit& unit_;
  std::map<const clang::Decl*, std::string> names_;
  std::map<std::string, int> uses_;
};

}  // namespace hmrc
