#include "formats/delimited/metis.hpp"

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <string>

#include <hmr/runtime/graph.hpp>

#include "base/arithmetic.hpp"
#include "base/fault.hpp"
#include "formats/read_number.hpp"

namespace hmr::detail {
namespace {

// The parts of MetisLayout::first_vertices. A split reads the parts that start in it.
constexpr std::uint64_t kMetisPartBytes = std::uint64_t{64} << 10;

struct MetisFault {
  std::uint64_t offset;
  std::string why;
};

bool is_named_metis(const std::filesystem::path& name) {
  const std::string ending = plain_word(name.extension().native());
  if (ending == "gz" || ending == "zst") return is_named_metis(name.stem());
  return ending == "graph" || ending == "metis" || ending == "mgraph";
}

// Reads "vertices edges [format [weights of a vertex]]", and returns the number of edges. The
// format's digits say whether there are sizes of vertices, weights of vertices, and weights of
// edges.
std::optional<std::uint64_t> read_metis_header(const TableLine& line, EdgeLayout& layout) {
  constexpr std::array<std::uint64_t, 8> kFormats{0, 1, 10, 11, 100, 101, 110, 111};
  EdgeFields fields;
  split_fields(line.text, ' ', fields);
  std::array<std::uint64_t, 4> numbers{0, 0, 0, 1};
  if (fields.size() < 2 || fields.size() > numbers.size()) return std::nullopt;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (read_number(fields[i], false, numbers[i]) != std::errc{}) return std::nullopt;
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
// vertex without neighbours. Throws a MetisFault.
template <class Add>
void for_each_arc(const Lines& lines, const EdgeLayout& layout, std::uint64_t& vertex,
                  const Add& add) {
  for (std::size_t start = 0, end = 0; start < lines.text.size(); start = end + 1) {
    end = lines.text.find(layout.text.newline, start);
    const std::uint64_t offset = lines.offset + start;
    std::string_view rest = lines.text.substr(start, end - start);
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r"), rest.size()));
    if (offset < layout.first_row || rest.starts_with('%')) continue;
    if (!rest.empty() && vertex > layout.last_from) {
      throw MetisFault{offset, fmt::format("only {} vertices are declared", layout.last_from)};
    }
    const auto take_number = [&] {
      const std::string_view field = take_field(rest, ' ');
      std::uint64_t number = 0;
      if (read_number(field, false, number) == std::errc{}) return number;
      throw MetisFault{offset, field.empty() ? "a weight is missing"
                                             : in_quotes(field) + " is not a whole number"};
    };
    for (std::uint64_t i = rest.empty() ? 0 : layout.metis.vertex_numbers; i != 0; --i)
      take_number();
    while (!rest.empty()) {
      const std::uint64_t to = take_number();
      if (to - 1 >= layout.last_to) {
        throw MetisFault{offset,
                         fmt::format("the neighbour {} is not from 1 to {}", to, layout.last_to)};
      }
      add(ParsedEdge{vertex, to, layout.metis.has_weights ? static_cast<double>(take_number()) : 1},
          offset);
    }
    ++vertex;
  }
}

// Reads the whole file, and notes its first vertices. Throws a MetisFault.
void check_metis(const InputFile& file, std::uint64_t edges, EdgeLayout& layout) {
  Buffer scratch;
  std::uint64_t vertex = 1;
  std::uint64_t arcs = 0;
  std::uint64_t imbalance = 0;  // a sum of hashes, in which an arc and its opposite cancel
  for (std::uint64_t begin = layout.text.start; begin < file.size; begin += kMetisPartBytes) {
    layout.metis.first_vertices.push_back(vertex);
    for_each_arc(read_lines(file, layout.text, begin, begin + kMetisPartBytes, scratch), layout,
                 vertex, [&](ParsedEdge arc, std::uint64_t /*offset*/) {
                   ++arcs;
                   imbalance +=
                       scramble(arc.from << 32 | arc.to) - scramble(arc.to << 32 | arc.from);
                 });
  }
  const std::uint64_t header = layout.first_row - 1;
  if (arcs != 2 * edges) {
    throw MetisFault{header, fmt::format("{} edges are declared, which are {} arcs, but {} follow",
                                         edges, 2 * edges, arcs)};
  }
  if (imbalance != 0) throw MetisFault{header, "some edge is listed at only one of its ends"};
}

}  // namespace

bool inspect_metis(const InputFile& file, EdgeLayout& layout) {
  constexpr std::size_t kSampleRows = 1024;
  const bool is_named = is_named_metis(file.name);
  EdgeLayout metis = layout;
  std::optional<std::uint64_t> edges;
  std::size_t rows = 0;
  std::size_t width = 0;
  bool has_one_width = true;
  scan_rows(file, layout.text, [&](const TableLine& line) {
    if (rows++ == 0) edges = read_metis_header(line, metis);
    if (!edges) return false;
    const std::size_t own = count_fields(line.text, ' ');
    has_one_width = rows == 1 || own == width;
    width = own;
    return has_one_width && rows < kSampleRows;
  });
  if (!edges || (has_one_width && !is_named)) return false;
  try {
    check_metis(file, *edges, metis);
  } catch (const MetisFault& fault) {
    // Lines of one width are a list of edges, unless they have as many neighbours as are declared.
    const std::uint64_t numbers =
        width - std::min<std::uint64_t>(width, metis.metis.vertex_numbers);
    const bool fits_header =
        numbers / (metis.metis.has_weights ? 2 : 1) * metis.last_from == 2 * *edges;
    if (!is_named || (has_one_width && !fits_header)) return false;
    throw Error(fmt::format(
        "{}: {}; the file's name says that it is METIS, so rename it if it is a list of edges",
        location_of(file, layout.text, fault.offset), fault.why));
  }
  layout = std::move(metis);
  return true;
}

void read_metis_arcs(const InputFile& file, const EdgeLayout& layout, std::uint64_t begin,
                     std::uint64_t end, Buffer& scratch,
                     const std::function<void(ParsedEdge, std::uint64_t)>& add) {
  const std::uint64_t start = layout.text.start;
  const std::uint64_t first = divide_up(begin - start, kMetisPartBytes);
  const std::uint64_t last = divide_up(end - start, kMetisPartBytes);
  if (first == last) return;
  std::uint64_t vertex = layout.metis.first_vertices[first];
  try {
    for_each_arc(read_lines(file, layout.text, start + first * kMetisPartBytes,
                            start + last * kMetisPartBytes, scratch),
                 layout, vertex, add);
  } catch (const MetisFault& fault) {
    throw Error(fmt::format("{}: {}", location_of(file, layout.text, fault.offset), fault.why));
  }
}

}  // namespace hmr::detail
