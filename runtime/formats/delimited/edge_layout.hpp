// The files of read_edges: plain edge lists, Matrix Market, DIMACS, KONECT and METIS. A file's
// content shows its format. Its name counts only where a METIS file could also be an edge list.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include <hmr/runtime/plan.hpp>

#include "formats/delimited/sniffer.hpp"

namespace hmr::detail {

inline constexpr std::uint64_t kMaxDeclaredVertices = std::uint64_t{1} << 40;

using EdgeFields = FieldSplitter::Fields;

struct ParsedEdge {
  std::uint64_t from;
  std::uint64_t to;
  double weight;
};

struct MetisLayout {
  std::uint64_t vertex_numbers = 0;  // how many sizes and weights each line starts with
  bool has_weights = false;          // one follows each neighbour
  // A line's number is its vertex, so this has the first vertex in each 64 KiB of the file.
  std::vector<std::uint64_t> first_vertices{};

  auto fields() { return std::tie(vertex_numbers, has_weights, first_vertices); }
};

struct EdgeLayout : TextLayout {
  static constexpr std::uint32_t kAbsent = UINT32_MAX;
  enum class Format : std::uint8_t { kList, kMatrixMarket, kDimacs, kMetis };
  enum class Mirror : std::uint8_t { kNone, kSame, kNegated };  // the weight of the opposite edge

  std::uint64_t first_row = 0;  // the lines that start before this offset are headings
  char separator = '\0';        // if it is zero, each line shows its own
  bool has_decimal_comma = false;

  std::uint32_t columns = 0;
  std::uint32_t from = 0;
  std::uint32_t to = 1;
  std::uint32_t weight = kAbsent;
  bool names_weights = false;  // the header promises a weight on every line

  Format format = Format::kList;
  Mirror mirror = Mirror::kNone;
  // Any format but a list declares that its ids go from 1 to these.
  std::uint64_t last_from = 0;
  std::uint64_t last_to = 0;
  std::optional<std::uint64_t> last_left{};  // the greatest first id, if the list is bipartite
  MetisLayout metis{};

  auto fields() {
    return std::tie(start, newline, first_row, separator, has_decimal_comma, columns, from, to,
                    weight, names_weights, format, mirror, last_from, last_to, last_left, metis);
  }
};

// Splits a row, without a comment at its end. NetworkX's dictionary of attributes is one field.
EdgeFields& split_edge(FieldSplitter& splitter, std::string_view row, char separator);
// Throws an InvalidRow unless the field is a vertex id.
std::uint64_t parse_vertex_id(std::string_view field);

// Each of these returns nothing if the file has another format. They count the edges, since a
// truncated file would otherwise be read as a smaller graph.
std::optional<EdgeLayout> inspect_matrix_market(const RowSample& sample);
std::optional<EdgeLayout> inspect_dimacs(const RowSample& sample);
// A file is METIS if it keeps all of that format's rules, and either is named as one or has lines
// of several widths. This throws for a damaged file that is named as one and is no edge list
// either.
std::optional<EdgeLayout> inspect_metis(const RowSample& sample);

EdgeLayout inspect_edge_list(const RowSample& sample, EdgeReading reading);
// Completes the layout of a list from KONECT's first line, such as "% sym positive", if it has one.
void inspect_konect(const RowSample& sample, EdgeLayout& layout);

// Whether two of a header's names are plainly those of an edge's ends, as `src` and `dst` are.
bool names_both_ends(const EdgeFields& names);
// Sets the layout's columns from a header. A column whose name leaves it open holds the weights if
// `first_row` has a number there. Throws an InvalidRow if the names are ambiguous.
void bind_edge_columns(const EdgeFields& names, const EdgeFields& first_row, EdgeReading reading,
                       EdgeLayout& layout);

// Whether a DIMACS line is a comment, or marks a source or a sink.
inline bool is_dimacs_note(std::string_view line) {
  return line.starts_with('c') || line.starts_with('n');
}

// Calls `add(edge, offset)` for the arcs of the split from `begin` up to `end`.
void read_metis_arcs(const InputFile& file, const EdgeLayout& layout, std::uint64_t begin,
                     std::uint64_t end, Buffer& scratch,
                     const std::function<void(ParsedEdge, std::uint64_t)>& add);

}  // namespace hmr::detail
