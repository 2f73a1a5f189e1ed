#include "formats/delimited/edge_formats.hpp"

#include <fmt/core.h>

#include <array>
#include <initializer_list>
#include <string>

#include "base/fault.hpp"
#include "formats/delimited/edge_fields.hpp"
#include "formats/read_number.hpp"

namespace hmr::detail {
namespace {

void read_banner(const InputFile& file, std::string_view banner, EdgeLayout& layout) {
  EdgeFields words;
  split_fields(banner, ' ', words);
  words.resize(5);
  const auto choose = [&](std::size_t place, std::initializer_list<std::string_view> choices,
                          const char* expected) {
    const auto* found = std::ranges::find(choices, plain_word(words[place]));
    if (found != choices.end()) return found - choices.begin();
    throw Error(fmt::format("{}:1: the Matrix Market banner has {} where a graph needs {}",
                            file.name, in_quotes(words[place]), expected));
  };
  choose(1, {"matrix"}, "matrix");
  choose(2, {"coordinate"}, "coordinate");
  const bool has_values =
      choose(3, {"pattern", "real", "double", "integer"}, "pattern, real or integer") != 0;
  layout.mirror = static_cast<EdgeLayout::Mirror>(
      choose(4, {"general", "symmetric", "skewsymmetric"}, "general, symmetric or skew-symmetric"));
  layout.format = EdgeLayout::Format::kMatrixMarket;
  layout.columns = has_values ? 3 : 2;
  if (has_values) layout.weight = 2;
}

void read_matrix_sizes(const InputFile& file, EdgeLayout& layout) {
  std::uint64_t declared = 0;
  std::uint64_t lines = 0;
  scan_rows(file, layout.text, [&](const TableLine& line) {
    if (lines++ != 0) return true;
    layout.first_row = line.offset + 1;
    EdgeFields sizes;
    split_edge_fields(line.text, layout, sizes);
    const auto reads = [&](std::size_t place, std::uint64_t& size) {
      return read_number(sizes[place], false, size) == std::errc{};
    };
    if (sizes.size() != 3 || !reads(0, layout.last_from) || !reads(1, layout.last_to) ||
        !reads(2, declared)) {
      throw Error(fmt::format("{}: {} is not the numbers of rows, columns and entries",
                              location_of(file, layout.text, line.offset), in_quotes(line.text)));
    }
    if (std::max(layout.last_from, layout.last_to) > kMaxDeclaredVertices) {
      throw Error(fmt::format("{}: a matrix can have {} rows and columns at most",
                              location_of(file, layout.text, line.offset), kMaxDeclaredVertices));
    }
    return true;
  });
  if (lines == 0) throw Error(file.name + ": the matrix ends before the line with its sizes");
  if (lines - 1 != declared) {
    throw Error(fmt::format("{}: {} entries are declared, but {} follow",
                            location_of(file, layout.text, layout.first_row - 1), declared,
                            lines - 1));
  }
}

// As in "p sp 9 1".
struct DimacsProblem {
  std::string kind;
  std::uint64_t vertices = 0;
  std::uint64_t edges = 0;
  std::uint64_t offset = 0;
};

std::optional<DimacsProblem> find_dimacs_problem(const InputFile& file, TextLayout text) {
  std::optional<DimacsProblem> found;
  scan_rows(file, text, [&](const TableLine& line) {
    if (line.text.starts_with('c')) return true;
    EdgeFields words;
    split_fields(line.text, ' ', words);
    DimacsProblem problem{.kind = words.size() == 4 ? std::string(words[1]) : "",
                          .offset = line.offset};
    if (words.size() == 4 && words[0] == "p" && !starts_like_number(words[1]) &&
        read_number(words[2], false, problem.vertices) == std::errc{} &&
        read_number(words[3], false, problem.edges) == std::errc{}) {
      found = problem;
    }
    return false;
  });
  return found;
}

// Returns how many lines hold edges. The first of them shows whether they have weights.
std::uint64_t count_dimacs_edges(const InputFile& file, char tag, EdgeLayout& layout) {
  std::uint64_t edges = 0;
  scan_rows(file, layout.text, [&](const TableLine& line) {
    if (line.offset < layout.first_row || is_dimacs_note(line.text)) return true;
    if (line.text[0] != tag || line.text.find_first_of(" \t") != 1) {
      throw Error(fmt::format("{}: expected an edge, which starts with {}, but found {}",
                              location_of(file, layout.text, line.offset), tag, in_quotes(line.text)));
    }
    if (edges++ == 0 && count_fields(line.text, ' ') > 3) layout.weight = 3;
    return true;
  });
  return edges;
}

}  // namespace

bool inspect_matrix_market(const InputFile& file, std::string_view first_line, EdgeLayout& layout) {
  if (!first_line.starts_with('%') ||
      plain_word(first_line.substr(0, first_line.find_first_of(" \t"))) != "matrixmarket") {
    return false;
  }
  read_banner(file, first_line, layout);
  read_matrix_sizes(file, layout);
  return true;
}

bool inspect_dimacs(const InputFile& file, std::string_view first_line, EdgeLayout& layout) {
  if (first_line.find_first_of("cp#%") != 0) return false;
  const std::optional<DimacsProblem> problem = find_dimacs_problem(file, layout.text);
  if (!problem) return false;
  const auto refuse = [&](const std::string& why) {
    throw Error(fmt::format("{}: {}", location_of(file, layout.text, problem->offset), why));
  };
  const bool has_arcs = problem->kind == "sp" || problem->kind == "max";
  if (!has_arcs && problem->kind != "edge" && problem->kind != "edges" && problem->kind != "col") {
    refuse(fmt::format("the DIMACS problem is {}, but only sp, max, edge and col are read",
                       in_quotes(problem->kind)));
  }
  if (problem->vertices > kMaxDeclaredVertices) {
    refuse(fmt::format("a file can declare {} vertices at most", kMaxDeclaredVertices));
  }
  layout.format = EdgeLayout::Format::kDimacs;
  layout.mirror = has_arcs ? EdgeLayout::Mirror::kNone : EdgeLayout::Mirror::kSame;
  layout.first_row = problem->offset + 1;
  layout.from = 1;
  layout.to = 2;
  layout.last_from = layout.last_to = problem->vertices;
  const std::uint64_t edges = count_dimacs_edges(file, has_arcs ? 'a' : 'e', layout);
  if (edges != problem->edges) {
    refuse(fmt::format("{} edges are declared, but {} follow", problem->edges, edges));
  }
  return true;
}

void inspect_konect(const InputFile& file, std::string_view first_line, EdgeLayout& layout) {
  constexpr std::array kWeightings{"",        "unweighted",      "positive", "posweighted",
                                   "signed",  "multisigned",     "weighted", "multiweighted",
                                   "dynamic", "multiposweighted"};
  if (!first_line.starts_with('%')) return;
  EdgeFields words;
  split_fields(first_line.substr(std::min(first_line.find_first_not_of("% \t"), first_line.size())),
               ' ', words);
  words.resize(2);
  if (std::ranges::find(kWeightings, words[1]) == kWeightings.end()) return;
  if (words[0] == "sym") layout.mirror = EdgeLayout::Mirror::kSame;
  if (words[0] != "bip") return;

  std::uint64_t last = 0;
  scan_rows(file, layout.text, [&](const TableLine& line) {
    if (line.offset < layout.first_row) return true;
    split_edge_fields(line.text, layout, words);
    try {
      if (layout.from < words.size()) last = std::max(last, read_id(words[layout.from]));
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", location_of(file, layout.text, line.offset), error.what()));
    }
    return true;
  });
  layout.last_left = last;
}

}  // namespace hmr::detail
