// The texts that a reader has found for each field of a split's rows, and their conversion to a
// batch. They are converted column by column, each in a loop that is compiled for its type.
#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/plain_csv.hpp"
#include "formats/field_origins.hpp"
#include "formats/fields.hpp"
#include "formats/parse_values.hpp"
#include "io/text_file.hpp"

namespace hmr::detail {

inline constexpr std::size_t kMaxRowBytes = std::size_t{64} << 20;

// What converting the texts of one file needs to know.
struct FieldLayout : TextLayout {
  ParseOptions parsing{};
  FieldOrigins origins{};
  std::vector<std::string> labels{};  // by held field, as in "column 3 (price)"

  auto fields() { return std::tie(start, newline, parsing, origins, labels); }
};

struct BadRow {
  std::string_view text;
  std::string why;
  bool is_fatal = false;  // it stops the job even if bad rows are skipped
};

struct FieldTexts {
  explicit FieldTexts(std::size_t fields) : by_field(fields) {}

  // By the fields that the file holds. An absent value has a null `data`, and a nested one is in
  // its wire form.
  std::vector<std::vector<std::string_view>> by_field;
  std::vector<std::string_view> rows;  // the text of each row in the split
  std::deque<std::string> owned;       // texts that the file does not have as they are
  std::vector<BadRow> bad;             // in no order
  // Pairs of a row and the flag of an optional struct that is present, whatever its fields are.
  std::vector<std::pair<std::size_t, std::size_t>> present;

  // Removes the texts that have been added for the current row, and records it as bad.
  void reject(std::string_view row, std::string why, bool is_fatal = false);
};

// The rows that do not convert move to `texts.bad`.
Batch convert_fields(FieldTexts& texts, Schema schema, std::span<const Field> record,
                     const FieldLayout& layout, const DateOrderSearch& order_of_file);

// The order of the first date that shows one, by rows, and within a row by fields.
std::optional<DateOrder> first_date_order(const FieldTexts& texts, std::span<const Field> fields);

bool is_utf8(std::string_view text);

}  // namespace hmr::detail
