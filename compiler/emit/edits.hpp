// Applies hmrc's edits to the user's text, and writes the small pieces that both generated files
// have.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/program.hpp"

namespace hmrc {

bool lies_in(const Edit& edit, Range range);

// The text of `range` after the edits that lie within it.
std::string edited(const Program& program, Range range, const std::vector<Edit>& all);

// The members that tell the DSL a struct's fields.
std::string field_list(const Record& record);

std::size_t line_at(const Program& program, std::size_t file, std::size_t offset);
std::string string_literal(const std::string& text);
// The #line that makes the next line count as the one that holds `offset`.
std::string line_directive(const Program& program, std::size_t file, std::size_t offset);

}  // namespace hmrc
