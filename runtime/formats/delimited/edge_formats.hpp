// The files of edges that say in their first lines what they are: Matrix Market, DIMACS and KONECT.
#pragma once

#include <string_view>

#include "formats/delimited/edge_layout.hpp"

namespace hmr::detail {

// Each is given the file's first line that is not blank. The first two give false, and leave the
// layout alone, if the file has another format. They count the edges, since a file that was cut
// short would else be a smaller graph.
bool inspect_matrix_market(const InputFile& file, std::string_view first_line, EdgeLayout& layout);
bool inspect_dimacs(const InputFile& file, std::string_view first_line, EdgeLayout& layout);
// For a list whose columns are known. A line such as "% sym positive" tells how to take its edges.
void inspect_konect(const InputFile& file, std::string_view first_line, EdgeLayout& layout);

// A comment, or a line that marks a source or a sink.
inline bool is_dimacs_note(std::string_view line) {
  return line.starts_with('c') || line.starts_with('n');
}

}  // namespace hmr::detail
