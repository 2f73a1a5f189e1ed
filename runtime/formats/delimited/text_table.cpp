#include "formats/delimited/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/fault.hpp"
#include "data/element_type.hpp"
#include "formats/delimited/numeric_rows.hpp"
#include "formats/number_rows.hpp"
#include "formats/read_number.hpp"

namespace hmr::detail {
namespace {

std::string explain(std::string_view field, std::errc error, ColumnType type, bool decimal_comma) {
  if (field.empty()) return "is empty";
  double value = 0;
  if (error == std::errc::result_out_of_range ||
      read_number(field, decimal_comma, value) == std::errc{}) {
    return fmt::format("is {}, which is not {}", in_quotes(field), describe_number(type));
  }
  const bool mixed = read_number(field, !decimal_comma, value) == std::errc{};
  return fmt::format("is {}, {}", in_quotes(field),
                     !mixed          ? "which is not a number"
                     : decimal_comma ? "but the table has decimal commas"
                                     : "but the table began with no decimal commas");
}

}  // namespace

TableRows read_text_rows(const InputFile& file, const TextTableLayout& layout, std::uint64_t begin,
                         std::uint64_t end, Schema schema, Buffer& scratch) {
  const std::vector<TableLine> lines =
      table_lines(read_lines(file, layout.text, begin, end, scratch), layout.text.newline);
  // A line with fewer bytes than the table has columns is an error, so no room is made for it.
  const std::size_t possible =
      std::ranges::find_if(lines,
                           [&](const TableLine& line) { return line.text.size() < layout.width; }) -
      lines.begin();
  const ColumnType type = schema.columns[0];
  TableRows rows{make_number_rows(schema, possible, layout.width), {}};
  with_number_type(type.kind, type.element_bytes, [&]<class T>(T surplus) {
    auto* const numbers = reinterpret_cast<T*>(rows.batch.values(0));
    for (std::size_t row = 0; row < lines.size(); ++row) {
      const TableLine& line = lines[row];
      const std::size_t room = row < possible ? layout.width : 0;
      std::size_t column = 0;
      for_each_field(line.text, layout.separator, [&](std::string_view field) {
        T& number = column < room ? numbers[row * room + column] : surplus;
        ++column;
        const std::errc error = read_number(field, layout.decimal_comma, number);
        if (error == std::errc{}) return true;
        throw Error(fmt::format("{}: column {} {}{}", location_of(file, layout.text, line.offset),
                                column, explain(field, error, type, layout.decimal_comma),
                                line.offset == layout.text.start && !layout.has_headings
                                    ? "; if this line is a header, set the option `header`"
                                    : ""));
      });
      if (column != layout.width) {
        throw Error(fmt::format("{}: expected {} numbers as in the first row, but found {}",
                                location_of(file, layout.text, line.offset), layout.width, column));
      }
      rows.offsets.push_back(line.offset);
    }
  });
  return rows;
}

}  // namespace hmr::detail
