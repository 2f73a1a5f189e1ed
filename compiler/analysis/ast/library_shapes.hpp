// The classes of the standard library and of HMR that <hmr/core/record.hpp> can serialize.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct LibraryShape {
  enum class Kind : std::uint8_t {
    kFields,        // it holds all of its parts, as a pair or an array does
    kAlternatives,  // it holds at most one of them
    kView,
    kSequence,  // it owns its elements contiguously
    kLinked,    // it owns them in nodes
  };
  struct Part {
    clang::QualType type;
    std::string step;  // what it adds to a field's path, as ".first"
  };

  Kind kind;
  std::vector<Part> parts;
  std::vector<clang::QualType> policies{};  // its comparator, hasher, allocator

  [[nodiscard]] bool owns_memory() const {
    return kind == Kind::kSequence || kind == Kind::kLinked;
  }
};

std::optional<LibraryShape> library_shape(const clang::CXXRecordDecl* record);

// Whether it is a library's class with one of these names, within the namespace `space`.
bool is_one_of(const clang::CXXRecordDecl* record, llvm::StringRef space,
               std::initializer_list<llvm::StringRef> names);

}  // namespace hmrc
