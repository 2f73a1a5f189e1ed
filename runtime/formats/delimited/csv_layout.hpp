// The layout of a CSV file, which its first rows show: the dialect, the header and the decimal
// mark.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "formats/delimited/tokenizer.hpp"
#include "formats/field_texts.hpp"

namespace hmr::detail {

struct CsvLayout : FieldLayout {
  Dialect dialect{};
  std::uint64_t columns = 0;           // without nameless ones at the end
  std::vector<std::size_t> sources{};  // each held field's column
  bool skips_comments = false;         // a line that starts with # and has no separator is no row
  bool spreads_list = false;           // the record is one list, with a column for each number

  auto fields() {
    return std::tuple_cat(FieldLayout::fields(),
                          std::tie(dialect, columns, sources, skips_comments, spreads_list));
  }
};

CsvLayout inspect_csv(const InputFile& file, std::span<const Field> fields,
                      const CsvOptions& options);

// The cells of the line that is most likely the header of a file whose columns are not known, or
// else of its first row.
std::vector<std::string> first_csv_row(const InputFile& file);

// Finds the texts of the fields in `rows`, which is padded as the Tokenizer needs. It leaves out
// comments, and blank rows that cannot be records.
FieldTexts split_csv_rows(std::string_view rows, const CsvLayout& layout,
                          std::span<const Field> fields);

// Returns nothing if a GPU cannot parse any row of such a file into such a record.
std::optional<PlainCsv> describe_plain_rows(const CsvLayout& layout, Schema schema,
                                            std::span<const Field> fields);

// The end of a message about the quotes in `text`, which names the options that could help.
std::string advice_on_quotes(std::string_view text, Dialect dialect);
// The message for a field that Tokenizer::unclosed_field has found.
std::string describe_unclosed(const Tokenizer& tokenizer, std::size_t field, Dialect dialect);

}  // namespace hmr::detail
