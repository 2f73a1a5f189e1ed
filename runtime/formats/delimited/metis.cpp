// METIS graph files: a line with the numbers of vertices and edges, and then a line of neighbours
// for each vertex. Nothing in a file marks it as METIS, and it may look like an edge list.
#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <ranges>
#include <string>

#include "base/arithmetic.hpp"
#include "base/fault.hpp"
#include "formats/delimited/edge_layout.hpp"
#include "formats/fields.hpp"

namespace hmr::detail {
namespace {

// The parts of MetisLayout::first_vertices. A split reads the parts that start in it.
constexpr std::uint64_t kMetisPartBytes = std::uint64_t{64} << 10;

bool is_named_metis(const std::filesystem::path& name) {
  const std::string ending = loose_name(name.extension().native());
  if (ending == "gz" || ending == "zst") return is_named_metis(name.stem());
  return ending == "graph" || ending == "metis" || ending == "mgraph";
}

// Reads "vertices edges [format [weights of a vertex]]", and returns the number of edges. The
// format's digits say whether there are sizes of vertices, weights of vertices, and weights of
// edges.
std::optional<std::uint64_t> read_metis_header(const TextSpan& line, EdgeLayout& layout) {
  constexpr std::array<std::uint64_t, 8> kFormats{0, 1, 10, 11, 100, 101, 110, 111};
  const EdgeFields fields = FieldSplitter().split(line.text, ' ');
  std::array<std::uint64_t, 4> numbers{0, 0, 0, 1};
  if (fields.size() < 2 || fields.size() > numbers.size()) return std::nullopt;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (parse_number(fields[i], numbers[i]) != std::errc{}) return std::nullopt;
  }
  const auto [vertices, edges, format, vertex_weights] = numbers;
  if (vertices == 0 || vertices > kMaxDeclaredVertices || edges > UINT64_MAX / 2 ||
      vertex_weights > kMaxLineBytes || std::ranges::find(kFormats, format) == kFormats.end()) {
    return std::nullopt;
  }
  layout.format = EdgeLayout::Format::kMetis;
  layout.first_row = line.offset + 1;
  layout.last_from = layout.last_to = vertices;
  layout.metis = {format / 100 + format / 10 % 10 * std::max<std::uint64_t>(vertex_weights, 1),
                  format % 10 != 0};
  return edges;
}

// Calls `add(edge, offset)` for the arcs of some lines, and counts `vertex` up. A blank line is a
// vertex without neighbours.
template <class Add>
void for_each_arc(const InputFile& file, const EdgeLayout& layout, TextSpan lines,
                  std::uint64_t& vertex, const Add& add) {
  FieldSplitter splitter;
  for_each_line(file, layout, lines, [&](TextSpan line) {
    if (line.offset < layout.first_row || trim_blanks(line.text).starts_with('%')) return;
    const EdgeFields& fields = splitter.split(line.text, ' ');
    if (!fields.empty() && vertex > layout.last_from) {
      throw InvalidRow(fmt::format("only {} vertices are declared", layout.last_from));
    }
    auto next = fields.begin();
    const auto take_number = [&] {
      if (next == fields.end()) throw InvalidRow("a weight is missing");
      if (std::uint64_t number = 0; parse_number(*next++, number) == std::errc()) return number;
      throw InvalidRow(in_quotes(next[-1]) + " is not a whole number");
    };
    for (std::uint64_t i = fields.empty() ? 0 : layout.metis.vertex_numbers; i != 0; --i)
      take_number();
    while (next != fields.end()) {
      const std::uint64_t to = take_number();
      if (to - 1 >= layout.last_to) {
        throw InvalidRow(fmt::format("the neighbour {} is not from 1 to {}", to, layout.last_to));
      }
      add(ParsedEdge{vertex, to, layout.metis.has_weights ? static_cast<double>(take_number()) : 1},
          line.offset);
    }
    ++vertex;
  });
}

// Reads the whole file and notes its first vertices. Throws if it breaks a rule of the format.
void check_metis(const InputFile& file, std::uint64_t edges, EdgeLayout& layout) {
  Buffer scratch;
  std::uint64_t vertex = 1;
  std::uint64_t arcs = 0;
  std::uint64_t imbalance = 0;  // a sum of hashes, in which an arc and its opposite cancel
  for (std::uint64_t begin = layout.start; begin < file.size; begin += kMetisPartBytes) {
    layout.metis.first_vertices.push_back(vertex);
    for_each_arc(file, layout, read_lines(file, layout, begin, begin + kMetisPartBytes, scratch),
                 vertex, [&](ParsedEdge arc, std::uint64_t /*offset*/) {
                   ++arcs;
                   imbalance +=
                       scrambled(arc.from << 32 | arc.to) - scrambled(arc.to << 32 | arc.from);
                 });
  }
  const std::uint64_t header = layout.first_row - 1;
  if (arcs != 2 * edges) {
    fail_at(file, layout, header,
            fmt::format("{} edges are declared, which are {} arcs, but {} follow", edges, 2 * edges,
                        arcs));
  }
  if (imbalance != 0) fail_at(file, layout, header, "some edge is listed at only one of its ends");
}

}  // namespace

std::optional<EdgeLayout> inspect_metis(const RowSample& sample) {
  EdgeLayout metis{sample.layout};
  const auto edges = sample.rows.empty() ? std::nullopt : read_metis_header(sample.rows[0], metis);
  if (!edges) return std::nullopt;
  constexpr std::size_t kComparedRows = 1024;
  FieldSplitter splitter;
  const std::size_t width = splitter.split(sample.rows[0].text, ' ').size();
  const bool has_one_width = std::ranges::all_of(
      sample.rows | std::views::take(kComparedRows),
      [&](const TextSpan& row) { return splitter.split(row.text, ' ').size() == width; });
  const bool is_named = is_named_metis(sample.file.name);
  if (has_one_width && !is_named) return std::nullopt;
  try {
    check_metis(sample.file, *edges, metis);
    return metis;
  } catch (const Error& error) {
    // Lines of one width are a list of edges, unless they have as many neighbours as are declared.
    const std::uint64_t numbers =
        width - std::min<std::uint64_t>(width, metis.metis.vertex_numbers);
    const bool fits_header =
        numbers / (metis.metis.has_weights ? 2 : 1) * metis.last_from == 2 * *edges;
    if (!is_named || (has_one_width && !fits_header)) return std::nullopt;
    throw Error(fmt::format(
        "{}; the file's name says that it is METIS, so rename it if it is a list of edges",
        error.what()));
  }
}

void read_metis_arcs(const InputFile& file, const EdgeLayout& layout, std::uint64_t begin,
                     std::uint64_t end, Buffer& scratch,
                     const std::function<void(ParsedEdge, std::uint64_t)>& add) {
  const std::uint64_t start = layout.start;
  const std::uint64_t first = divide_up(begin - start, kMetisPartBytes);
  const std::uint64_t last = divide_up(end - start, kMetisPartBytes);
  if (first == last) return;
  std::uint64_t vertex = layout.metis.first_vertices[first];
  const TextSpan lines = read_lines(file, layout, start + first * kMetisPartBytes,
                                    start + last * kMetisPartBytes, scratch);
  for_each_arc(file, layout, lines, vertex, add);
}

}  // namespace hmr::detail
