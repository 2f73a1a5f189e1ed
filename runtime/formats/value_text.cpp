#include "formats/value_text.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <set>
#include <string_view>

#include <hmr/abi/spelling.hpp>
#include <hmr/runtime/support.hpp>

#include "base/fault.hpp"
#include "data/element_type.hpp"
#include "formats/field_texts.hpp"

namespace hmr::detail {
namespace {

using Text = fmt::memory_buffer;

void append(Text& out, std::string_view text) { out.append(text); }

// Calls `before()` and then writes a number, for each in `bytes`. JSON has no dates and no
// infinity, so those are strings there.
template <class Before>
void add_numbers(Text& out, ColumnType type, std::string_view bytes, bool is_json,
                 const Before& before) {
  with_number_type(type.kind, type.element_bytes, [&]<class Number>(Number number) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(number)) {
      std::memcpy(&number, bytes.data() + at, sizeof(number));
      before();
      const bool is_string =
          is_json && (type.logical_type == LogicalType::kDate || !std::isfinite(number));
      if (is_string) out.push_back('"');
      if (type.logical_type == LogicalType::kDate) {
        append(out, date_text(static_cast<std::int32_t>(number)));
      } else if (type.logical_type == LogicalType::kDecimal) {
        append(out, decimal_text(static_cast<std::int64_t>(number), type.scale));
      } else if (is_json && type.kind == ElementKind::kBool) {
        append(out, number != 0 ? "true" : "false");
      } else {
        fmt::format_to(fmt::appender(out), FMT_COMPILE("{}"), number);
      }
      if (is_string) out.push_back('"');
    }
  });
}

class SeparatedFormat final : public OutputFormat {
 public:
  explicit SeparatedFormat(const Writing& writing)
      : format_(writing.format),
        options_(writing.csv),
        fields_(list_fields(writing.record)),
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
    Text out;
    if (options_.for_spreadsheet)
      append(out, "\ufeff");  // or Excel takes it for the local code page
    for (std::size_t i = 0; has_header_ && i < fields_.size(); ++i) {
      add_text(out, fields_[i].name, false);
      out.push_back(i + 1 == fields_.size() ? '\n' : separator_);
    }
    return fmt::to_string(out);
  }

  [[nodiscard]] Buffer encode(const Batch& batch) const override {
    Text out;
    for (std::size_t row = 0; row < batch.rows(); ++row) add_row(out, batch.view(), row);
    return Buffer::copy_of({out.data(), out.size()});
  }

 private:
  void add_row(Text& out, const BatchView& batch, std::size_t row) const {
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
        add_numbers(out, field.type, bytes, false, next_field);
      } else if (next_field(); field.is_text()) {
        add_text(out, bytes, field.is_optional());
      } else {
        if (bytes.empty() && field.is_optional()) append(out, "[]");
        bool has_item = false;
        add_numbers(out, field.type, bytes, false,
                    [&] { append(out, std::exchange(has_item, true) ? " " : ""); });
      }
    }
    // A reader skips an empty line. For an optional text, "" would be an empty one.
    if (format_ == Writing::kCsv && out.size() == start && !fields_.empty()) {
      append(out, fields_[0].is_text() && fields_[0].is_optional() ? " " : "\"\"");
    }
    // A reader takes one CR for a part of the line's end, so a line that ends with one gets
    // another.
    if (out.size() != start && out[out.size() - 1] == '\r') out.push_back('\r');
    out.push_back('\n');
  }

  void add_text(Text& out, std::string_view text, bool may_be_absent) const {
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

    // With any of the usual separators too, so that a reader cannot mistake the file's.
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

void add_json_string(Text& out, std::string_view text) {
  if (!is_utf8(text)) {
    throw Error(fmt::format("write_jsonl: {} is not UTF-8, which JSON must be", in_quotes(text)));
  }
  out.push_back('"');
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      append(out, c == '\n' ? "\\n" : c == '\t' ? "\\t" : fmt::format("\\u{:04x}", int{c}));
    } else {
      if (c == '"' || c == '\\') out.push_back('\\');
      out.push_back(c);
    }
  }
  out.push_back('"');
}

// An object if all fields have names, which nests as the structs do. Otherwise an array, or a lone
// value.
class JsonlFormat final : public OutputFormat {
 public:
  explicit JsonlFormat(const NamedSchema& record)
      : fields_(list_fields(record)), structs_(optional_structs(fields_)) {
    if (all_have_names(fields_)) {
      std::set<std::string> names;
      for (const Field& field : fields_) {
        if (names.insert(field.name).second) continue;
        throw Error(fmt::format("write_jsonl: two fields are named {}", in_quotes(field.name)));
      }
      plan_object(0, "");
    } else {
      const bool is_array = fields_.size() != 1;
      for (const Field& field : fields_) {
        steps_.back().text += &field != fields_.data() ? "," : is_array ? "[" : "";
        plan_value(field);
      }
      steps_.back().text += is_array ? "]" : "";
    }
    steps_.back().text += '\n';
  }

  [[nodiscard]] const char* extension() const override { return "jsonl"; }

  [[nodiscard]] Buffer encode(const Batch& batch) const override {
    Text out;
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      for (std::size_t next = 0; next < steps_.size();) {
        const Step& step = steps_[next++];
        append(out, step.text);
        if (step.field != nullptr) {
          add_value(out, *step.field, batch.view(), row);
        } else if (step.flag != kNoColumn && batch.values(step.flag)[row] == std::byte{0}) {
          append(out, "null");
          next = step.after_struct;
        }
      }
    }
    return Buffer::copy_of({out.data(), out.size()});
  }

 private:
  // Some fixed text, and then a field's value, the start of an optional struct, or nothing.
  struct Step {
    std::string text{};
    const Field* field = nullptr;
    std::size_t flag = kNoColumn;
    std::size_t after_struct = 0;  // the step that follows if that struct is absent
  };

  void plan_value(const Field& field) {
    steps_.back().field = &field;
    steps_.emplace_back();
  }

  // Takes the fields from `first` on whose names start with `path`, and returns the one after them.
  std::size_t plan_object(std::size_t first, const std::string& path) {
    steps_.back().text += '{';
    std::size_t next = first;
    while (next < fields_.size() && fields_[next].name.starts_with(path)) {
      const std::string& whole = fields_[next].name;
      const std::string name = whole.substr(0, whole.find('.', path.size()));
      steps_.back().text +=
          fmt::format("{}\"{}\":", next == first ? "" : ",", name.substr(path.size()));
      const auto optional = std::ranges::find(structs_, name, &OptionalStruct::name);
      if (name == whole) {
        plan_value(fields_[next++]);
      } else if (optional == structs_.end()) {
        next = plan_object(next, name + '.');
      } else {
        const std::size_t start = steps_.size() - 1;
        steps_.emplace_back();
        next = plan_object(next, name + '.');
        steps_[start].flag = optional->flag;
        steps_[start].after_struct = steps_.size();
        steps_.emplace_back();
      }
    }
    steps_.back().text += '}';
    return next;
  }

  static void add_value(Text& out, const Field& field, const BatchView& batch, std::size_t row) {
    if (!field.is_present(batch, row)) return append(out, "null");
    if (field.is_text()) return add_json_string(out, field.bytes(batch, row));
    if (field.is_list()) out.push_back('[');
    bool has_item = false;
    add_numbers(out, field.type, field.bytes(batch, row), true,
                [&] { append(out, std::exchange(has_item, true) ? "," : ""); });
    if (field.is_list()) out.push_back(']');
  }

  std::vector<Field> fields_;
  std::vector<OptionalStruct> structs_;
  std::vector<Step> steps_ = std::vector<Step>(1);
};

}  // namespace

std::unique_ptr<OutputFormat> separated_format(const Writing& writing) {
  return std::make_unique<SeparatedFormat>(writing);
}

std::unique_ptr<OutputFormat> jsonl_format(const NamedSchema& record) {
  return std::make_unique<JsonlFormat>(record);
}

std::string decimal_text(std::int64_t units, int scale) {
  const std::uint64_t magnitude = units < 0 ? 0 - static_cast<std::uint64_t>(units) : units;
  std::string text = fmt::format("{}{:0{}}", units < 0 ? "-" : "", magnitude, scale + 1);
  return scale == 0 ? text : text.insert(text.size() - scale, ".");
}

std::string date_text(std::int32_t days) {
  const CalendarDay day = CalendarDay::of(days);
  if (!day.exists()) {
    throw Error(fmt::format("the date {} days from 1970 is outside the years 1 to 9999", days));
  }
  return fmt::format("{:04}-{:02}-{:02}", day.year, day.month, day.day);
}

}  // namespace hmr::detail
