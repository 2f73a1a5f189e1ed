// The graph files that name their format in their first lines: Matrix Market, DIMACS and KONECT.
#include <fmt/core.h>

#include <array>
#include <initializer_list>
#include <string>

#include "base/fault.hpp"
#include "formats/delimited/edge_layout.hpp"
#include "formats/fields.hpp"

namespace hmr::detail {
namespace {

// The words after the % signs that start the file's first line. There are always five.
EdgeFields banner_of(const RowSample& sample) {
  std::string_view line = sample.lines.text;
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t\r\n")));
  line = line.substr(0, line.starts_with('%') ? line.find_first_of("\r\n") : 0);
  line.remove_prefix(std::min(line.size(), line.find_first_not_of('%')));
  EdgeFields words = FieldSplitter().split(line, ' ');
  words.resize(5);
  return words;
}

void read_matrix_sizes(const RowSample& sample, EdgeLayout& layout) {
  if (sample.rows.empty())
    throw Error(sample.file.name + ": the matrix ends before the line with its sizes");
  const TextSpan& row = sample.rows[0];
  FieldSplitter splitter;
  const EdgeFields& sizes = split_edge(splitter, row.text, layout.separator);
  std::uint64_t declared = 0;
  if (sizes.size() != 3 || parse_number(sizes[0], layout.last_from) != std::errc() ||
      parse_number(sizes[1], layout.last_to) != std::errc() ||
      parse_number(sizes[2], declared) != std::errc()) {
    sample.fail_at(row, in_quotes(row.text) + " is not the numbers of rows, columns and entries");
  }
  if (std::max(layout.last_from, layout.last_to) > kMaxDeclaredVertices) {
    sample.fail_at(
        row, fmt::format("a matrix can have {} rows and columns at most", kMaxDeclaredVertices));
  }
  layout.first_row = row.offset + 1;
  std::uint64_t rows = 0;
  scan_rows(sample.file, layout, [&](TextSpan /*row*/) { return ++rows != 0; });
  if (rows - 1 != declared)
    sample.fail_at(row, fmt::format("{} entries are declared, but {} follow", declared, rows - 1));
}

// Reads a line such as "p sp 9 1", and returns the number of edges that it declares.
std::optional<std::uint64_t> read_dimacs_problem(const TextSpan& row, EdgeLayout& layout) {
  const EdgeFields words = FieldSplitter().split(row.text, ' ');
  if (words.size() != 4 || words[0] != "p" || starts_like_number(words[1])) return std::nullopt;
  const auto vertices = to_number<std::uint64_t>(words[2]);
  const auto edges = to_number<std::uint64_t>(words[3]);
  if (!vertices || !edges) return std::nullopt;
  const bool has_arcs = words[1] == "sp" || words[1] == "max";
  if (!has_arcs && words[1] != "edge" && words[1] != "edges" && words[1] != "col") {
    throw InvalidRow(fmt::format(
        "the DIMACS problem is {}, but only sp, max, edge and col are read", in_quotes(words[1])));
  }
  if (*vertices > kMaxDeclaredVertices) {
    throw InvalidRow(fmt::format("a file can declare {} vertices at most", kMaxDeclaredVertices));
  }
  layout.format = EdgeLayout::Format::kDimacs;
  layout.mirror = has_arcs ? EdgeLayout::Mirror::kNone : EdgeLayout::Mirror::kSame;
  layout.first_row = row.offset + 1;
  layout.separator = ' ';
  layout.from = 1;
  layout.to = 2;
  layout.last_from = layout.last_to = *vertices;
  return edges;
}

}  // namespace

std::optional<EdgeLayout> inspect_matrix_market(const RowSample& sample) {
  const EdgeFields words = banner_of(sample);
  if (loose_name(words[0]) != "matrixmarket") return std::nullopt;
  const auto choose = [&](std::size_t index, std::initializer_list<std::string_view> choices,
                          const char* expected) {
    const auto* found = std::ranges::find(choices, loose_name(words[index]));
    if (found != choices.end()) return found - choices.begin();
    sample.fail_at({}, fmt::format("the Matrix Market banner has {} where a graph needs {}",
                                   in_quotes(words[index]), expected));
  };
  choose(1, {"matrix"}, "matrix");
  choose(2, {"coordinate"}, "coordinate");
  const bool has_values =
      choose(3, {"pattern", "real", "double", "integer"}, "pattern, real or integer") != 0;
  EdgeLayout layout{sample.layout};
  layout.mirror = static_cast<EdgeLayout::Mirror>(
      choose(4, {"general", "symmetric", "skewsymmetric"}, "general, symmetric or skew-symmetric"));
  layout.format = EdgeLayout::Format::kMatrixMarket;
  layout.columns = has_values ? 3 : 2;
  if (has_values) layout.weight = 2;
  read_matrix_sizes(sample, layout);
  return layout;
}

std::optional<EdgeLayout> inspect_dimacs(const RowSample& sample) {
  if (sample.rows.empty() || sample.rows[0].text.find_first_of("cp") != 0) return std::nullopt;
  EdgeLayout layout{sample.layout};
  std::optional<std::uint64_t> declared;
  std::uint64_t edges = 0;
  scan_rows(sample.file, layout, [&](TextSpan row) {
    if (declared ? is_dimacs_note(row.text) : row.text.starts_with('c')) return true;
    if (!declared) return (declared = read_dimacs_problem(row, layout)).has_value();
    const char tag = layout.mirror == EdgeLayout::Mirror::kNone ? 'a' : 'e';
    if (row.text[0] != tag || row.text.find_first_of(" \t") != 1) {
      throw InvalidRow(fmt::format("expected an edge, which starts with {}, but found {}", tag,
                                   in_quotes(row.text)));
    }
    // The first edge shows whether they have weights.
    if (edges++ == 0 && FieldSplitter().split(row.text, ' ').size() > 3) layout.weight = 3;
    return true;
  });
  if (!declared) return std::nullopt;
  if (edges == *declared) return layout;
  fail_at(sample.file, layout, layout.first_row - 1,
          fmt::format("{} edges are declared, but {} follow", *declared, edges));
}

void inspect_konect(const RowSample& sample, EdgeLayout& layout) {
  constexpr std::array kWeightings{"",        "unweighted",      "positive", "posweighted",
                                   "signed",  "multisigned",     "weighted", "multiweighted",
                                   "dynamic", "multiposweighted"};
  const EdgeFields words = banner_of(sample);
  if (std::ranges::find(kWeightings, words[1]) == kWeightings.end()) return;
  if (words[0] == "sym") layout.mirror = EdgeLayout::Mirror::kSame;
  if (words[0] != "bip") return;

  std::uint64_t last = 0;
  FieldSplitter splitter;
  scan_rows(sample.file, layout, [&](TextSpan row) {
    if (row.offset < layout.first_row) return true;
    const EdgeFields& fields = split_edge(splitter, row.text, layout.separator);
    if (layout.from < fields.size()) last = std::max(last, parse_vertex_id(fields[layout.from]));
    return true;
  });
  layout.last_left = last;
}

}  // namespace hmr::detail
