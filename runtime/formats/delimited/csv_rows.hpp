// Cuts the rows of a CSV file into the texts of a record's fields, once its layout is known.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/delimited/csv_layout.hpp"

namespace hmr::detail {

// `rows` is as Tokenizer needs it. Comments are left out, and so are blank rows that cannot be
// records.
FieldTexts split_fields_of_rows(std::string_view rows, const CsvLayout& layout, std::span<const Field> fields);

// The order of the file's first date that shows one. It reads as far as that date.
std::optional<DateOrder> find_date_order(const InputFile& file, const CsvLayout& layout,
                                         std::span<const Field> fields);

// The end of a message about the quotes in `text`, which names the options that could settle them.
std::string advice_on_quotes(std::string_view text, Dialect dialect);
// The message for a field that Tokenizer::unclosed_field has found.
std::string describe_unclosed(const Tokenizer& scanner, std::size_t field, Dialect dialect);

}  // namespace hmr::detail
