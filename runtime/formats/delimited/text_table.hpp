// Tables of numbers as programs, people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <vector>

#include <hmr/runtime/formats.hpp>

#include "data/batch.hpp"
#include "io/text_file.hpp"

namespace hmr::detail {

struct TextTableLayout {
  TextLayout text;          // starts at the first row of numbers
  std::uint64_t width = 0;  // 0 if there are no rows
  char separator = ' ';     // a blank stands for any run of blanks and tabs
  bool decimal_comma = false;
  bool has_headings = false;
};

// Decides from the first lines. Throws if they can be read in two ways.
TextTableLayout inspect_text_table(const InputFile& file, const TableOptions& options);

struct TableRows {
  Batch batch;
  std::vector<std::uint64_t> offsets;  // of each row, in the file
};

// The rows that start from `begin` up to `end`. A malformed one is an error that names its place.
TableRows read_text_rows(const InputFile& file, const TextTableLayout& layout, std::uint64_t begin,
                         std::uint64_t end, Schema schema, Buffer& scratch);

}  // namespace hmr::detail
