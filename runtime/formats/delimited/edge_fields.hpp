// The lines and fields of files of edges. Errors that are thrown here have no place yet.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/delimited/edge_layout.hpp"
#include "formats/delimited/numeric_rows.hpp"

namespace hmr::detail {

using EdgeFields = std::vector<std::string_view>;

struct ParsedEdge {
  std::uint64_t from;
  std::uint64_t to;
  double weight;
};

// Hands the file's rows to `take`, from front to back, until it returns false.
void scan_rows(const InputFile& file, TextLayout text,
               const std::function<bool(const TableLine&)>& take);

// Replaces `fields` with those of a row, without a comment at its end. NetworkX's dictionary of
// attributes is one field.
void split_edge_fields(std::string_view line, const EdgeLayout& layout, EdgeFields& fields);

// For an id that is not just a few digits.
std::uint64_t read_unusual_id(std::string_view field);

inline std::uint64_t read_id(std::string_view field) {
  std::uint64_t id = 0;
  // Quicker than from_chars, where the digits are too few to overflow.
  const auto take_digit = [&](char c) {
    id = 10 * id + (c - '0');
    return c >= '0' && c <= '9';
  };
  if (!field.empty() && field.size() < 20 && std::ranges::all_of(field, take_digit)) return id;
  return read_unusual_id(field);
}

// The text of the attribute `weight` in a dictionary such as {'weight': 2.5}, if it has one.
std::optional<std::string_view> weight_attribute(std::string_view dictionary);

}  // namespace hmr::detail
