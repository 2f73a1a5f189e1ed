#include "data/format_rows.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/fault.hpp"
#include "data/element_type.hpp"

namespace hmr::detail {
namespace {

class RowFormatter {
 public:
  RowFormatter(const Batch& batch, TextFormat format)
      : schema_(batch.schema()), batch_(batch.view()), is_tsv_(format == TextFormat::kTsv) {}

  void add_row(std::size_t row) {
    first_field_ = true;
    std::size_t absent_until = 0;
    for (std::size_t column = 0; column < schema_.size; ++column) {
      const ColumnType type = schema_.columns[column];
      const std::string_view cell = cell_of(column, row);
      const bool absent = column < absent_until;
      if (type.guarded != 0) {
        if (!absent && cell[0] == 0) absent_until = column + 1 + type.guarded;
      } else if (type.kind == ElementKind::kChar) {
        start_field();
        if (!absent) add_text(type.elements > 1 && !type.is_variable() ? before_nul(cell) : cell);
      } else {
        add_numbers(type, cell, absent);
      }
    }
    text_.push_back('\n');
  }

  [[nodiscard]] Buffer text() const { return Buffer::copy_of({text_.data(), text_.size()}); }

 private:
  static std::string_view before_nul(std::string_view text) {
    return text.substr(0, text.find('\0'));
  }

  [[nodiscard]] std::string_view cell_of(std::size_t column, std::size_t row) const {
    const auto& [values, offsets] = batch_.columns[column];
    const ColumnType type = schema_.columns[column];
    const char* bytes = reinterpret_cast<const char*>(values);
    if (type.is_variable()) return {bytes + offsets[row], offsets[row + 1] - offsets[row]};
    return {bytes + row * type.row_bytes(), type.row_bytes()};
  }

  void start_field() {
    if (!first_field_) text_.push_back(is_tsv_ ? '\t' : ' ');
    first_field_ = false;
  }

  void add_text(std::string_view text) {
    const auto breaks_table = [](char c) { return c == '\t' || c == '\n' || c == '\r'; };
    if (is_tsv_ && std::ranges::any_of(text, breaks_table)) {
      throw Error(
          fmt::format("write_tsv: the field {} holds a tab or a line break, which TSV has "
                      "no way to write; replace it, or use write_lines",
                      quoted(text)));
    }
    text_.append(text);
  }

  void add_numbers(ColumnType type, std::string_view cell, bool absent) {
    with_number_type(type.kind, type.element_bytes, [&](auto number) {
      for (std::size_t at = 0; at < cell.size(); at += sizeof(number)) {
        start_field();
        std::memcpy(&number, cell.data() + at, sizeof(number));
        if (!absent) fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), number);
      }
    });
  }

  Schema schema_;
  BatchView batch_;
  bool is_tsv_;
  bool first_field_ = true;
  fmt::memory_buffer text_;
};

}  // namespace

Buffer format_rows(const Batch& batch, TextFormat format) {
  RowFormatter formatter(batch, format);
  for (std::size_t row = 0; row < batch.rows(); ++row) formatter.add_row(row);
  return formatter.text();
}

}  // namespace hmr::detail
