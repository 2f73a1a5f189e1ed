#include "formats/delimited/edge_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/arithmetic.hpp"
#include "base/fault.hpp"
#include "formats/delimited/edge_fields.hpp"
#include "formats/delimited/edge_formats.hpp"
#include "formats/delimited/metis.hpp"
#include "formats/read_number.hpp"

namespace hmr::detail {
namespace {

// Its errors have no place yet.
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
    most_ = std::max(least_, std::min(most_, kMostListedFields - 1));
  }

  ParsedEdge parse(std::string_view line) {
    split_edge_fields(line, layout_, fields_);
    if (fields_.size() < least_ || fields_.size() > most_) {
      throw Error(fmt::format(
          "expected {} {}, but found {}{} in {}", std::clamp(fields_.size(), least_, most_),
          most_ == 1 ? "field" : "fields", fields_.size(),
          fields_.size() >= kMostListedFields ? " or more" : "", in_quotes(line)));
    }
    const ParsedEdge edge{read_id(fields_[layout_.from]), read_id(fields_[layout_.to]),
                          layout_.weight < fields_.size() ? weight(fields_[layout_.weight]) : 1};
    if (layout_.format != EdgeLayout::Format::kList &&
        (edge.from - 1 >= layout_.last_from || edge.to - 1 >= layout_.last_to)) {
      throw Error(fmt::format(
          "the entry ({}, {}) is outside the {}, which goes from (1, 1) to ({}, {})", edge.from,
          edge.to, layout_.format == EdgeLayout::Format::kDimacs ? "graph" : "matrix",
          layout_.last_from, layout_.last_to));
    }
    return edge;
  }

 private:
  [[nodiscard]] double weight(std::string_view field) const {
    if (field.starts_with('{')) {
      const std::optional<std::string_view> attribute = weight_attribute(field);
      if (!attribute) return 1;
      field = *attribute;
    }
    const bool has_comma = field.find(',') != std::string_view::npos;
    if (has_comma && !layout_.has_decimal_comma && may_group_thousands(field)) {
      throw Error(
          fmt::format("the comma in the weight {} may be a decimal comma or may separate "
                      "thousands",
                      in_quotes(field)));
    }
    double value = 0;
    if (read_number(field, has_comma || layout_.has_decimal_comma, value) != std::errc{} ||
        std::isnan(value)) {
      throw Error(fmt::format("the weight {} is not a number", in_quotes(field)));
    }
    if (!reading_.needs_weights) return value;
    if (value < 0) throw Error(fmt::format("the weight {} is negative", in_quotes(field)));
    if (value > 0 && layout_.mirror == EdgeLayout::Mirror::kNegated) {
      throw Error("in a skew-symmetric matrix, the weight of the opposite edge is negative");
    }
    return value;
  }

  const EdgeLayout& layout_;
  EdgeReading reading_;
  std::size_t least_;
  std::size_t most_;
  std::vector<std::string_view> fields_;
};

// Both sides of a bipartite file count from 1, so the second side's ids come after the first's.
void move_to_right_side(std::uint64_t& id, std::uint64_t last_left) {
  if (id == 0 || id > UINT64_MAX - last_left) {
    throw Error(fmt::format("the file is bipartite, so the second id must be from 1 to {}",
                            UINT64_MAX - last_left));
  }
  id += last_left;
}

}  // namespace

struct EdgeSource::Edges {
  std::vector<ParsedEdge> all;
  std::vector<std::uint64_t> offsets;

  void add(ParsedEdge edge, std::uint64_t offset) {
    all.push_back(edge);
    offsets.push_back(offset);
  }
};

EdgeSource::EdgeSource(const TaskRunner& runner, InputPaths& input, Schema schema,
                       EdgeReading reading)
    : FileSource(runner, input,
                 [&](const InputFile& file) { return inspect_edges(file, reading); }),
      schema_(schema),
      reading_(reading) {
  for (const Part& part : parts())
    last_left_ = std::max(last_left_, part.layout.last_left.value_or(0));
}

SplitData EdgeSource::read(std::uint64_t split, Buffer& scratch) const {
  const std::vector<ParsedEdge> edges = parse(split, scratch).all;
  Batch batch(schema_, edges.size(), {}, false);
  std::ranges::transform(edges, reinterpret_cast<std::uint64_t*>(batch.values(0)),
                         &ParsedEdge::from);
  std::ranges::transform(edges, reinterpret_cast<std::uint64_t*>(batch.values(1)), &ParsedEdge::to);
  std::ranges::transform(edges, reinterpret_cast<double*>(batch.values(2)), &ParsedEdge::weight);
  return {.batch = std::move(batch)};
}

std::string EdgeSource::locate(std::uint64_t split, std::uint64_t position) const {
  const Extent extent = extent_of(split);
  Buffer scratch;
  return location_of(extent.file, extent.layout.text, parse(split, scratch).offsets.at(position));
}

void EdgeSource::parse_lines(const Extent& extent, Buffer& scratch, Edges& edges) const {
  const auto& [file, layout, begin, end] = extent;
  const bool is_dimacs = layout.format == EdgeLayout::Format::kDimacs;
  EdgeParser parser(layout, reading_);
  const Lines lines = read_lines(file, layout.text, begin, end, scratch);
  for (const auto [text, offset] : table_lines(lines, layout.text.newline)) {
    if (offset < layout.first_row || (is_dimacs && is_dimacs_note(text))) continue;
    try {
      edges.add(parser.parse(text), offset);
      if (layout.last_left) move_to_right_side(edges.all.back().to, last_left_);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", location_of(file, layout.text, offset), error.what()));
    }
    const auto [from, to, weight] = edges.all.back();
    if (layout.mirror == EdgeLayout::Mirror::kNone || from == to) continue;
    edges.add({to, from, layout.mirror == EdgeLayout::Mirror::kSame ? weight : -weight}, offset);
  }
}

EdgeSource::Edges EdgeSource::parse(std::uint64_t split, Buffer& scratch) const {
  const Extent extent = extent_of(split);
  const auto& [file, layout, begin, end] = extent;
  Edges edges;
  if (layout.format == EdgeLayout::Format::kMetis) {
    read_metis_arcs(file, layout, begin, end, scratch,
                    [&](ParsedEdge edge, std::uint64_t offset) { edges.add(edge, offset); });
  } else {
    parse_lines(extent, scratch, edges);
  }
  if (reading_.declares_vertices) {
    // Each split declares the share that it has of the file.
    const std::uint64_t count = std::max(layout.last_from, layout.last_to);
    const std::uint64_t start = layout.text.start;
    const std::uint64_t last = share_start(count, file.size - start, end - start);
    for (std::uint64_t id = share_start(count, file.size - start, begin - start); id++ < last;) {
      edges.add({id, id, 0}, layout.first_row - 1);
    }
  }
  return edges;
}

}  // namespace hmr::detail
