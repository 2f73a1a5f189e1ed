// The changes that hmrc makes to the user's text. None adds or removes a line break, so line
// numbers hold, and an edit is safe even within a macro's arguments.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/program.hpp"

namespace hmrc {

struct Edit {
  Range range;
  std::string text;
};

// Those that the host file and the CUDA file both need: captured members, and asserts.
std::vector<Edit> body_edits(const Program& program);

// The text of `range` after the edits that lie within it.
std::string edited(const Program& program, Range range, std::vector<Edit> edits);

// The members that tell the DSL a struct's fields.
std::string field_list(const Record& record);

std::size_t line_at(const Program& program, std::size_t file, std::size_t offset);
std::string string_literal(const std::string& text);
// The #line that makes the next line count as the one that holds `offset`.
std::string line_directive(const Program& program, std::size_t file, std::size_t offset);

}  // namespace hmrc
