// read_edges and Graph::read: parses the rows of graph files into edges.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/arithmetic.hpp"
#include "base/fault.hpp"
#include "formats/delimited/edge_layout.hpp"
#include "formats/file_node.hpp"

namespace hmr::detail {
namespace {

// Takes a key or a value off the inside of a Python dictionary, with the colon or comma after it.
std::string_view take_literal(std::string_view& rest) {
  char quote = '\0';
  int depth = 0;
  std::size_t at = 0;
  for (; at < rest.size(); ++at) {
    const char c = rest[at];
    if (quote != '\0') {
      at += c == '\\' ? 1 : 0;
      quote = c == quote ? '\0' : quote;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (depth == 0 && (c == ':' || c == ',')) {
      break;
    } else {
      depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
    }
  }
  if (quote != '\0' || depth != 0)
    throw InvalidRow("the edge's attributes are not a whole dictionary");
  std::string_view literal = rest.substr(0, at);
  rest.remove_prefix(std::min(at + 1, rest.size()));
  literal.remove_prefix(std::min(literal.find_first_not_of(' '), literal.size()));
  return literal.substr(0, literal.find_last_not_of(' ') + 1);
}

// The text of the attribute `weight` in a dictionary such as {'weight': 2.5}, if it has one.
std::optional<std::string_view> weight_attribute(std::string_view dictionary) {
  if (!dictionary.ends_with('}'))
    throw InvalidRow("the edge's attributes are not a whole dictionary");
  for (std::string_view rest = dictionary.substr(1, dictionary.size() - 2); !rest.empty();) {
    const std::string_view key = take_literal(rest);
    std::string_view value = take_literal(rest);
    if (key != "'weight'" && key != "\"weight\"") continue;
    // NumPy 2 writes its numbers as in np.float64(2.5).
    if (value.starts_with("np.") && value.ends_with(')')) {
      value.remove_suffix(1);
      value.remove_prefix(value.find('(') + 1);
    }
    return value;
  }
  return std::nullopt;
}

// Programs that hold ids as floating point write 7.0 or 1e+05. But in 1.23457e+06 and in a
// spreadsheet's 1E+11, digits may have been lost.
[[gnu::noinline]] std::uint64_t parse_floating_id(std::string_view field) {
  constexpr double kExactUpTo = 0x1p53;
  const double value = to_number<double>(field).value_or(-1);
  if (value < 0 || value != std::floor(value) || value >= 0x1p64) {
    throw InvalidRow(fmt::format("{} is not a vertex id, which is a whole number from 0 to {}",
                                 in_quotes(field), UINT64_MAX));
  }
  const auto id = static_cast<std::uint64_t>(value);
  const auto digits = std::ranges::count_if(field.substr(0, field.find('e')), is_digit);
  if (value >= kExactUpTo || field.find('E') != std::string_view::npos ||
      (digits > 1 && digits < std::ssize(std::to_string(id)))) {
    throw InvalidRow(in_quotes(field) +
                     " may have been rounded: write a vertex id with all its digits");
  }
  return id;
}

class EdgeParser {
 public:
  EdgeParser(const EdgeLayout& layout, EdgeReading reading)
      : layout_(layout), reading_(reading), least_(std::max(layout.from, layout.to) + 1) {
    // Only a graph that is not weighted has no use for the weights that a header promises.
    const bool is_strict = layout.format != EdgeLayout::Format::kList || reading.needs_weights ||
                           (layout.names_weights && !reading.declares_vertices);
    if (is_strict && layout.weight != EdgeLayout::kAbsent) {
      least_ = std::max<std::size_t>(least_, layout.weight + 1);
    }
    // Where weights do not matter, only some lines need have one.
    const bool may_add_weight = !is_strict && !reading.is_vertex_list;
    most_ = std::max<std::size_t>({least_, layout.columns, may_add_weight ? 3U : 0U});
    has_plain_columns_ = layout.format == EdgeLayout::Format::kList && layout.from == 0 &&
                         layout.to == 1 && !layout.has_decimal_comma &&
                         layout.mirror != EdgeLayout::Mirror::kNegated;
  }

  ParsedEdge parse(std::string_view line) {
    if (const std::optional<ParsedEdge> edge = parse_plain(line)) return *edge;
    const EdgeFields& fields = split_edge(splitter_, line, layout_.separator);
    if (fields.size() < least_ || fields.size() > most_) {
      throw InvalidRow(fmt::format(
          "expected {} {}, but found {} in {}", std::clamp(fields.size(), least_, most_),
          most_ == 1 ? "field" : "fields", fields.size(), in_quotes(line)));
    }
    const ParsedEdge edge{id(fields[layout_.from]), id(fields[layout_.to]),
                          layout_.weight < fields.size() ? weight(fields[layout_.weight]) : 1};
    if (layout_.format != EdgeLayout::Format::kList &&
        (edge.from - 1 >= layout_.last_from || edge.to - 1 >= layout_.last_to)) {
      throw InvalidRow(fmt::format(
          "the entry ({}, {}) is outside the {}, which goes from (1, 1) to ({}, {})", edge.from,
          edge.to, layout_.format == EdgeLayout::Format::kDimacs ? "graph" : "matrix",
          layout_.last_from, layout_.last_to));
    }
    return edge;
  }

 private:
  // Nearly every line is two ids and perhaps a number, with one separator between them. Such a line
  // needs no tokenizer.
  [[nodiscard, gnu::flatten]] std::optional<ParsedEdge> parse_plain(std::string_view line) const {
    if (!has_plain_columns_) return std::nullopt;
    const char* at = line.data();
    const char* const end = at + line.size();
    const auto take = [&](auto& number) {
      const auto [after, error] = std::from_chars(at, end, number);
      at = after;
      return error == std::errc();
    };
    const auto take_separator = [&] {
      const bool is_blank = layout_.separator == ' ' || layout_.separator == '\0';
      if (end - at < 2 || !is_digit(at[1])) return false;
      const char next = *at++;
      return is_blank ? next == ' ' || next == '\t' : next == layout_.separator;
    };
    ParsedEdge edge{0, 0, 1};
    if (!take(edge.from) || !take_separator() || !take(edge.to)) return std::nullopt;
    const bool fits = at == end ? least_ <= 2
                                : layout_.weight == 2 && least_ <= 3 && most_ >= 3 &&
                                      take_separator() && take(edge.weight) && at == end;
    return fits ? std::optional(edge) : std::nullopt;
  }

  [[nodiscard]] std::uint64_t id(std::string_view field) const {
    if (layout_.has_decimal_comma && field.find('.') != std::string_view::npos) {
      throw InvalidRow("the file has decimal commas, so the point in " + in_quotes(field) +
                       " may group thousands: write a vertex id with digits only");
    }
    return parse_vertex_id(field);
  }

  [[nodiscard]] double weight(std::string_view field) const {
    if (field.starts_with('{')) {
      const std::optional<std::string_view> attribute = weight_attribute(field);
      if (!attribute) return 1;
      field = *attribute;
    }
    const bool has_comma = field.find(',') != std::string_view::npos;
    if (has_comma && !layout_.has_decimal_comma && has_ambiguous_comma(field)) {
      throw InvalidRow(
          fmt::format("the comma in the weight {} may be a decimal comma or may separate "
                      "thousands",
                      in_quotes(field)));
    }
    double value = 0;
    if (parse_number(field, value, has_comma || layout_.has_decimal_comma ? ',' : '.') !=
            std::errc{} ||
        std::isnan(value)) {
      throw InvalidRow(fmt::format("the weight {} is not a number", in_quotes(field)));
    }
    if (!reading_.needs_weights) return value;
    if (value < 0) throw InvalidRow(fmt::format("the weight {} is negative", in_quotes(field)));
    if (value > 0 && layout_.mirror == EdgeLayout::Mirror::kNegated) {
      throw InvalidRow("in a skew-symmetric matrix, the weight of the opposite edge is negative");
    }
    return value;
  }

  const EdgeLayout& layout_;
  EdgeReading reading_;
  std::size_t least_;
  std::size_t most_;
  bool has_plain_columns_;
  FieldSplitter splitter_;
};

// Both sides of a bipartite file count from 1, so the second side's ids come after the first's.
void move_to_right_side(std::uint64_t& id, std::uint64_t last_left) {
  if (id == 0 || id > UINT64_MAX - last_left) {
    throw InvalidRow(fmt::format("the file is bipartite, so the second id must be from 1 to {}",
                                 UINT64_MAX - last_left));
  }
  id += last_left;
}

EdgeLayout inspect_edges(const InputFile& file, EdgeReading reading) {
  const RowSample sample(file);
  if (reading.is_vertex_list) return inspect_edge_list(sample, reading);
  for (const auto inspect : {inspect_matrix_market, inspect_dimacs, inspect_metis}) {
    if (std::optional<EdgeLayout> layout = inspect(sample)) return *layout;
  }
  EdgeLayout layout = inspect_edge_list(sample, reading);
  inspect_konect(sample, layout);
  return layout;
}

class EdgeSource final : public TextSource<EdgeLayout> {
 public:
  EdgeSource(const FileScan& scan, EdgeReading reading)
      : TextSource(scan, [&](const InputFile& file) { return inspect_edges(file, reading); }),
        reading_(reading) {
    for (const Part& part : parts())
      last_left_ = std::max(last_left_, part.layout.last_left.value_or(0));
  }

 private:
  ParsedRows parse(std::uint64_t index, Buffer& scratch) const override {
    const Split split = split_at(index);
    const auto& [file, layout, begin, end] = split;
    ColumnBuffers columns(schema());
    const auto add = [&](ParsedEdge edge, std::uint64_t offset) {
      columns[0].append<std::uint64_t>() = edge.from;
      columns[1].append<std::uint64_t>() = edge.to;
      columns[2].append<double>() = edge.weight;
      columns.end_row(offset);
    };
    if (layout.format == EdgeLayout::Format::kMetis) {
      read_metis_arcs(file, layout, begin, end, scratch, add);
    } else {
      parse_rows(split, scratch, add);
    }
    if (reading_.declares_vertices) {
      // Each split yields a loop for its share of the declared vertices.
      const std::uint64_t count = std::max(layout.last_from, layout.last_to);
      const auto share_from = [&](std::uint64_t offset) {
        return share_start(count, split.file.size - split.layout.start,
                           offset - split.layout.start);
      };
      if ((share_from(end) - share_from(begin)) * sizeof(ParsedEdge) > reading_.budget / 2) {
        fail_at(
            file, layout, layout.first_row - 1,
            fmt::format("the {} vertices that are declared here do not fit in HMR_MEMORY", count));
      }
      for (std::uint64_t id = share_from(begin), last = share_from(end); id++ < last;)
        add({id, id, 0}, layout.first_row - 1);
    }
    return std::move(columns).finish();
  }

  template <class Add>
  void parse_rows(const Split& split, Buffer& scratch, const Add& add) const {
    const EdgeLayout& layout = split.layout;
    const bool is_dimacs = layout.format == EdgeLayout::Format::kDimacs;
    EdgeParser parser(layout, reading_);
    const TextSpan lines = read_lines(split.file, layout, split.begin, split.end, scratch);
    for_each_row(split.file, layout, lines, [&](TextSpan row) {
      if (row.offset < layout.first_row || (is_dimacs && is_dimacs_note(row.text))) return;
      auto [from, to, weight] = parser.parse(row.text);
      if (layout.last_left) move_to_right_side(to, last_left_);
      add({from, to, weight}, row.offset);
      if (layout.mirror == EdgeLayout::Mirror::kNone || from == to) return;
      add({to, from, layout.mirror == EdgeLayout::Mirror::kSame ? weight : -weight}, row.offset);
    });
  }

  EdgeReading reading_;
  std::uint64_t last_left_ = 0;  // over all bipartite files, so that they share their vertices
};

}  // namespace

EdgeFields& split_edge(FieldSplitter& splitter, std::string_view row, char separator) {
  if (const std::size_t open = row.ends_with('}') ? row.find('{') : 0;
      open != 0 && open != std::string_view::npos && row.find_first_of("#%\"") > open) {
    EdgeFields& fields = split_edge(splitter, row.substr(0, open), separator);
    fields.push_back(row.substr(open));
    return fields;
  }
  if (separator == '\0') {
    separator = sniff_separator(row, /*stops_at_blank=*/true);
    if (separator == '\t') separator = ' ';
  }
  EdgeFields& fields = splitter.split(row, separator);
  if (separator == ' ') fields.erase(std::ranges::find_if(fields, is_comment), fields.end());
  return fields;
}

std::uint64_t parse_vertex_id(std::string_view field) {
  std::uint64_t id = 0;
  return parse_number(field, id) == std::errc() ? id : parse_floating_id(field);
}

template <>
void add_members(ArgumentDigest& digest, const EdgeReading& reading) {
  const auto& [needs_weights, declares_vertices, is_vertex_list, budget] = reading;
  digest.add_all(needs_weights, declares_vertices, is_vertex_list);
}

NodePtr edges_node(const EnginePtr& engine, std::vector<std::string> paths, Schema edge,
                   EdgeReading reading) {
  return file_node<EdgeSource>(engine, "read_edges", {std::move(paths)}, edge, reading);
}

}  // namespace hmr::detail
