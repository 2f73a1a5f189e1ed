// Checks that a type can be serialized, down to its numbers. Each part that cannot be is an error
// that names the path to it. Each of the user's structs is added to the program's records.
#pragma once

#include <set>
#include <string>
#include <utility>

#include "analysis/ast/code_index.hpp"
#include "analysis/ast/library_shapes.hpp"
#include "analysis/records/type_facts.hpp"

namespace hmrc {

class RecordChecker {
 public:
  enum class Role : std::uint8_t { kRecord, kCapture };

  // `use` is the call that stores the value, or the lambda that captures it.
  RecordChecker(Unit& unit, const CodeIndex& code_index, Role role, clang::SourceLocation use)
      : unit_(unit), code_index_(code_index), role_(role), use_(use) {}

  void describe(clang::QualType type, const std::string& name);

 private:
  // One part of the value.
  struct Part {
    clang::QualType type;
    std::string path;
    clang::SourceLocation place;  // of the innermost declaration of the user's on the way, if any
    bool is_made;                 // by itself, and not as part of a blank that is read into
  };

  void value(Part part);
  void hooked(const Part& part, const TypeFacts& facts);
  void library_class(const Part& part, const clang::CXXRecordDecl* record,
                     const LibraryShape& shape, bool makes_parts);
  void structure(const Part& part, const clang::CXXRecordDecl* record, bool makes_parts);
  void base_class(const Part& part, const clang::CXXBaseSpecifier& base,
                  const clang::CXXRecordDecl* derived);
  void member(const Part& part, const clang::FieldDecl* field);
  void unknown(const Part& part);
  void refuse(const Part& part, const std::string& fault, const std::string& advice);
  [[nodiscard]] bool is_capture() const { return role_ == Role::kCapture; }

  Unit& unit_;
  const CodeIndex& code_index_;
  Role role_;
  clang::SourceLocation use_;
  std::set<std::pair<const clang::CXXRecordDecl*, bool>> seen_;  // with Part::is_made
};

}  // namespace hmrc
