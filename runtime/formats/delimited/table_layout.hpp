// The files of read_table and read_examples: text tables of numbers, LIBSVM and .npy. A file's
// content shows its format, whatever its name is.
#pragma once

#include <cstdint>

#include <hmr/runtime/formats.hpp>

#include "formats/binary/npy.hpp"
#include "formats/delimited/sniffer.hpp"

namespace hmr::detail {

// The columns of an Example<T>.
inline constexpr std::size_t kLabelColumn = 0;
inline constexpr std::size_t kIndexColumn = 1;
inline constexpr std::size_t kValueColumn = 2;

struct TableLayout : TextLayout {
  enum Format : std::uint8_t { kText, kLibsvm, kNpy };

  Format format = kText;
  std::uint64_t width = 0;  // zero if there are no rows, or if they may have any width
  char separator = ' ';
  char decimal_mark = '.';
  bool has_headings = false;
  NpyLayout npy{};
};

// Throws if the first rows can be read in two ways.
TableLayout inspect_text_table(const RowSample& sample, const TableOptions& options);

// Whether one of the first lines starts as `label index:value` does.
bool is_libsvm(const RowSample& sample);
ParsedRows parse_libsvm(const InputFile& file, TextLayout layout, TextSpan lines, Schema schema);

}  // namespace hmr::detail
