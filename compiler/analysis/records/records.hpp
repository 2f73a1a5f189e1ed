// Checks the types that are serialized, as records or as captures, and describes the user's structs
// in them.
#pragma once

#include <string>
#include <vector>

#include "analysis/ast/code_index.hpp"

namespace hmrc {

// Describes every struct that the DSL stores, and every key that it hashes.
void describe_records(Unit& unit, const CodeIndex& code_index);

// Describes one capture. Errors appear at `place`, and name the path from `name` to the bad part.
void describe_capture(Unit& unit, const CodeIndex& code_index, clang::QualType type,
                      const std::string& name, clang::SourceLocation place);

// Whether a record of this type can exist only on the host: it owns memory, or is hooked by an
// hmr::Serializer.
bool holds_container(const Unit& unit, clang::QualType type);

}  // namespace hmrc
