// write_lines, write_tsv and write_csv, which write a line for each record.
#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/fault.hpp"
#include "formats/field_texts.hpp"
#include "formats/output_format.hpp"
#include "formats/value_text.hpp"

namespace hmr::detail {
namespace {

class DelimitedFormat final : public OutputFormat {
 public:
  explicit DelimitedFormat(const Writing& writing)
      : format_(writing.format),
        options_(writing.csv),
        fields_(fields_to_write(writing)),
        separator_(format_ == Writing::kLines ? ' '
                   : format_ == Writing::kTsv ? '\t'
                                              : options_.separator) {
    if (format_ != Writing::kCsv) return;
    if (std::isalnum(static_cast<unsigned char>(separator_)) != 0 ||
        std::string_view("\"\r\n.+- \0", 8).find(separator_) != std::string_view::npos) {
      throw Error(
          fmt::format("write_csv: {} cannot be the separator", in_quotes({&separator_, 1})));
    }
    if (!options_.columns.empty() && options_.columns.size() != fields_.size()) {
      throw Error(fmt::format("write_csv: `columns` has {} names, but the record has {} fields",
                              options_.columns.size(), fields_.size()));
    }
    for (std::size_t i = 0; i < options_.columns.size(); ++i) fields_[i].name = options_.columns[i];
    const bool has_names = !options_.columns.empty() || all_have_names(fields_);
    has_header_ = options_.header.value_or(has_names);
    if (has_header_ && !has_names) {
      throw Error("write_csv: not all fields have names for a header: give `columns`");
    }
    spreads_lists_ = !has_names && fields_.size() == 1;
  }

  [[nodiscard]] const char* extension() const override {
    return format_ == Writing::kLines ? "txt" : separator_ == '\t' ? "tsv" : "csv";
  }

  [[nodiscard]] std::string header() const override {
    TextBuffer out;
    if (options_.for_spreadsheet)
      append(out, "\ufeff");  // or Excel takes it for the local code page
    for (std::size_t i = 0; has_header_ && i < fields_.size(); ++i) {
      add_text(out, fields_[i].name, false);
      out.push_back(i + 1 == fields_.size() ? '\n' : separator_);
    }
    return fmt::to_string(out);
  }

  [[nodiscard]] Buffer encode(const Batch& batch) const override {
    TextBuffer out;
    for (std::size_t row = 0; row < batch.rows(); ++row) add_row(out, batch.view(), row);
    return Buffer::copy_of({out.data(), out.size()});
  }

 private:
  void add_row(TextBuffer& out, const BatchView& batch, std::size_t row) const {
    const std::size_t start = out.size();
    bool is_first = true;
    const auto next_field = [&] {
      if (!std::exchange(is_first, false)) out.push_back(separator_);
    };
    for (const Field& field : fields_) {
      const std::string_view bytes = field.bytes(batch, row);
      const bool spreads = !field.is_text() && spreads_lists_;
      if (!field.is_present(batch, row)) {
        for (std::size_t i = spreads ? bytes.size() / field.type.element_bytes : 1; i != 0; --i) {
          next_field();
        }
      } else if (spreads) {
        add_numbers(out, field.value.scalar, bytes, false, next_field);
      } else if (next_field(); field.is_text()) {
        add_text(out, bytes, field.is_optional());
      } else {
        if (bytes.empty() && field.is_optional()) append(out, "[]");
        bool has_item = false;
        add_numbers(out, field.value.scalar, bytes, false,
                    [&] { append(out, std::exchange(has_item, true) ? " " : ""); });
      }
    }
    // Many readers skip an empty line. For an optional text, "" would be an empty one.
    if (format_ == Writing::kCsv && out.size() == start && !fields_.empty()) {
      append(out, fields_[0].is_text() && fields_[0].is_optional() ? " " : "\"\"");
    }
    // A reader takes one CR for a part of the line's end, so a line that ends with one gets
    // another.
    if (out.size() != start && out[out.size() - 1] == '\r') out.push_back('\r');
    out.push_back('\n');
  }

  void add_text(TextBuffer& out, std::string_view text, bool may_be_absent) const {
    const auto breaks_table = [](char c) { return c == '\t' || c == '\n' || c == '\r'; };
    if (format_ == Writing::kTsv && std::ranges::any_of(text, breaks_table)) {
      throw Error(
          fmt::format("write_tsv: the field {} holds a tab or a line break, which plain TSV has "
                      "no way to write; use write_csv, with a tab as its separator",
                      in_quotes(text)));
    }
    if (format_ == Writing::kLines && text.find('\n') != std::string_view::npos) {
      throw Error(fmt::format(
          "write_lines: the text {} holds a line break, and would not be read back as one record; "
          "use write_csv or write_jsonl",
          in_quotes(text)));
    }
    if (format_ != Writing::kCsv) return append(out, text);

    // Every usual separator is quoted, so that a reader's sniffer cannot choose a wrong one.
    const auto is_special = [&](char c) {
      return breaks_table(c) || c == separator_ || c == '"' || c == ',' || c == ';' || c == '|';
    };
    const bool needs_quotes =
        text.empty() ? may_be_absent
                     : options_.for_spreadsheet || std::ranges::any_of(text, is_special) ||
                           trim_blanks(text) != text || text.starts_with("\ufeff") ||
                           text.starts_with("sep=") || text.starts_with('#');
    if (!needs_quotes) return append(out, text);
    out.push_back('"');
    if (options_.for_spreadsheet && could_be_formula(text)) out.push_back('\'');
    for (const char c : text) append(out, c == '"' ? "\"\"" : std::string_view(&c, 1));
    out.push_back('"');
  }

  static bool could_be_formula(std::string_view text) {
    const std::string_view rest = trim_blanks(text);
    return text.find_first_of("\t\r\n") == 0 || rest.find_first_of("=+-@\n") == 0 ||
           std::ranges::any_of(std::array{"\uff1d", "\uff0b", "\uff0d", "\uff20"},
                               [&](const char* wide) { return rest.starts_with(wide); });
  }

  Writing::Format format_;
  CsvOutput options_;
  std::vector<Field> fields_;
  char separator_;
  bool has_header_ = false;
  bool spreads_lists_ = true;  // each number has a field of its own
};

}  // namespace

std::unique_ptr<OutputFormat> delimited_format(const Writing& writing) {
  return std::make_unique<DelimitedFormat>(writing);
}

}  // namespace hmr::detail
