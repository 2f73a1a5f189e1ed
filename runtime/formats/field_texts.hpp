// The texts that a reader has cut out of a split, and the batch that they become. They are
// converted column by column, each in a loop of its own type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/fields.hpp"
#include "formats/parse_values.hpp"

namespace hmr::detail {

inline constexpr std::size_t kMaxFieldBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxRowBytes = std::size_t{64} << 20;

struct BadRow {
  std::string_view text;
  std::string why;
  bool is_fatal = false;  // it cannot be skipped
};

struct FieldTexts {
  explicit FieldTexts(std::size_t fields) : by_field(fields) {}

  std::vector<std::vector<std::string_view>> by_field;  // an absent one has a null `data`
  std::vector<std::string_view> rows;                   // where each is in the split
  std::deque<std::string> owned;  // texts that are not in the split as they are
  std::vector<BadRow> bad;        // in no order
  // A row and the flag of an optional struct that is there, even if none of its fields is.
  std::vector<std::pair<std::size_t, std::size_t>> present;

  // Takes back what has been added for a row that proves bad.
  void reject(std::string_view row, std::string why);
};

// Moves the rows that do not convert to `cells.bad`. `labels` name the fields there.
Batch convert_fields(FieldTexts& cells, Schema schema, std::span<const Field> fields,
                    std::span<const std::string> labels, const ParseOptions& parsing,
                    const DateOrderSearch& order_of_file);

bool is_utf8(std::string_view text);

}  // namespace hmr::detail
