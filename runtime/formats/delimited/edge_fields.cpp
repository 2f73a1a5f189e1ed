#include "formats/delimited/edge_fields.hpp"

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "base/fault.hpp"
#include "formats/read_number.hpp"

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
  if (quote != '\0' || depth != 0) throw Error("the edge's attributes are not a whole dictionary");
  std::string_view literal = rest.substr(0, at);
  rest.remove_prefix(std::min(at + 1, rest.size()));
  literal.remove_prefix(std::min(literal.find_first_not_of(' '), literal.size()));
  return literal.substr(0, literal.find_last_not_of(' ') + 1);
}

}  // namespace

void scan_rows(const InputFile& file, TextLayout text,
               const std::function<bool(const TableLine&)>& take) {
  constexpr std::uint64_t kStride = std::uint64_t{256} << 10;
  Buffer scratch;
  for (std::uint64_t begin = text.start; begin < file.size; begin += kStride) {
    const Lines lines =
        read_lines(file, text, begin, std::min(begin + kStride, file.size), scratch);
    if (!std::ranges::all_of(table_lines(lines, text.newline), take)) return;
  }
}

void split_edge_fields(std::string_view line, const EdgeLayout& layout, EdgeFields& fields) {
  if (const std::size_t open = line.ends_with('}') ? line.find('{') : 0;
      open != 0 && open != std::string_view::npos && line.find_first_of("#%\"") > open) {
    split_edge_fields(line.substr(0, open), layout, fields);
    fields.push_back(line.substr(open));
    return;
  }
  if (layout.separator != '\0') return split_fields(line, layout.separator, fields);
  // The separator is what follows the first id, so a comma further on may be a decimal one.
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  const auto is_mark = [](char c) { return c == ',' || c == ';'; };
  const auto* next = std::ranges::find_if(line, [&](char c) { return is_space(c) || is_mark(c); });
  next = std::find_if_not(next, line.end(), is_space);
  const char separator = next != line.end() && is_mark(*next) ? *next : ' ';
  split_fields(line, separator, fields);
  if (separator == ' ') fields.erase(std::ranges::find_if(fields, is_comment), fields.end());
}

// Programs that hold ids as floating point write 7.0 or 1e+05. But in 1.23457e+06 and in a
// spreadsheet's 1E+11, digits may have been lost.
std::uint64_t read_unusual_id(std::string_view field) {
  constexpr double kExactUpTo = 0x1p53;
  if (std::uint64_t id = 0; read_number(field, false, id) == std::errc{}) return id;
  double value = 0;
  if (read_number(field, false, value) != std::errc{} || value < 0 || value != std::floor(value) ||
      value >= 0x1p64) {
    throw Error(fmt::format("{} is not a vertex id, which is a whole number from 0 to {}",
                            in_quotes(field), UINT64_MAX));
  }
  const auto id = static_cast<std::uint64_t>(value);
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(
      field.substr(0, field.find('e')), [](char c) { return c >= '0' && c <= '9'; }));
  if (value >= kExactUpTo || field.find('E') != std::string_view::npos ||
      (digits > 1 && digits < std::to_string(id).size())) {
    throw Error(in_quotes(field) + " may have been rounded: write a vertex id with all its digits");
  }
  return id;
}

std::optional<std::string_view> weight_attribute(std::string_view dictionary) {
  if (!dictionary.ends_with('}')) throw Error("the edge's attributes are not a whole dictionary");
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

}  // namespace hmr::detail
