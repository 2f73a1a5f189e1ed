// Cuts the declarations that kernels need out of the user's text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/device/dependencies.hpp"
#include "analysis/device/device_names.hpp"

namespace hmrc {

// The structs that lambdas and local types were hoisted into, each with where it goes.
struct Insertions {
  std::vector<std::pair<Range, SlicePiece>> before_declaration_at;
  std::map<clang::SourceLocation, SlicePiece> at_end_of_class;
};

class SliceExtractor {
 public:
  SliceExtractor(Unit& unit, const SliceContents& needed, DeviceNames& names)
      : unit_(unit), needed_(needed), names_(names) {}

  // Extracts all that is needed at namespace scope. It keeps the order of the source, so that each
  // name finds the same overloads as before and no later ones.
  std::vector<SlicePiece> extract_namespaces(const Insertions& insertions);

  // One declaration from inside a function.
  void extract_local(const clang::Decl* decl, SlicePiece& piece);

  // Empty unless CUDA code has the namespace.
  std::string directive(const clang::UsingDirectiveDecl* directive);

 private:
  // Declarations that share text, as in `typedef struct {...} Name;` or `int a, b;`.
  struct Group {
    std::vector<const clang::Decl*> decls;
    Range range;
  };

  [[nodiscard]] std::vector<Group> groups_in(const clang::DeclContext* scope) const;
  void namespace_members(const clang::DeclContext* scope, std::vector<SlicePiece>& pieces);
  bool trim_to_needed(Group& group);
  void declaration(const Group& group, SlicePiece& piece);
  void class_definition(const clang::CXXRecordDecl* record, Range whole, SlicePiece& piece);

  Unit& unit_;
  const SliceContents& needed_;
  DeviceNames& names_;
  const Insertions* insertions_ = nullptr;
};

// The namespaces around and including `scope`, as SlicePiece has them.
std::vector<std::string> namespaces_of(const clang::DeclContext* scope);

}  // namespace hmrc
