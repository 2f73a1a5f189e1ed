// Judges which line end, separator, escape and decimal mark the first rows of a CSV file have.
#pragma once

#include <compare>
#include <cstddef>
#include <span>
#include <string_view>

#include "formats/field_texts.hpp"
#include "formats/delimited/tokenizer.hpp"

namespace hmr::detail {

char newline_of(std::string_view head, char otherwise);

struct CsvSample {
  std::string_view lines;
  bool ends_file;
  std::size_t width;  // the fields that a row should have
};

// How well a dialect cuts a sample. The greater is the better.
struct DialectFit {
  bool is_flawless = false;  // all rows have the width, and every quote belongs to a quoted field
  std::size_t fitting_rows = 0;

  auto operator<=>(const DialectFit&) const = default;
};

DialectFit fit_of(const CsvSample& sample, Dialect dialect);

// A backslash if the sample's quotes are broken without that escape and sound with it. Otherwise a
// quote, so "D:\" stays an ordinary field.
char escape_of(const CsvSample& sample, Dialect dialect);

// Where the cells show both decimal marks, the commoner holds, and the rest are bad rows.
ParseOptions parse_options_of(const FieldTexts& cells, std::span<const Field> fields, Dialect dialect,
                              const CsvOptions& options);

}  // namespace hmr::detail
