// What the start of a CSV file shows: its dialect, its header, and how it spells numbers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "formats/field_texts.hpp"
#include "formats/delimited/tokenizer.hpp"
#include "io/text_file.hpp"

namespace hmr::detail {

struct CsvLayout {
  TextLayout text;  // it starts after the header
  Dialect dialect;
  ParseOptions parsing;
  std::uint64_t columns = 0;         // without nameless ones at the end
  std::vector<std::size_t> sources;  // each field's column
  std::vector<std::string> labels;   // the same for a message
  bool skips_comments = false;        // a line that starts with # and has no separator is no row
  bool spreads_list = false;         // the record is one list, with a column for each number

  auto fields() {
    return std::tie(text, dialect, parsing, columns, sources, labels, skips_comments, spreads_list);
  }
};

inline std::uint64_t data_start(const CsvLayout& layout) { return layout.text.start; }

// Throws for options that contradict each other.
void check_options(const CsvOptions& options, std::span<const Field> fields);
CsvLayout inspect_csv(const InputFile& file, std::span<const Field> fields,
                      const CsvOptions& options);

}  // namespace hmr::detail
