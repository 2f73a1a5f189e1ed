#include "formats/field_texts.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <map>
#include <type_traits>

#include <hmr/abi/spelling.hpp>

#include "base/fault.hpp"
#include "data/select_rows.hpp"
#include "formats/value_readers.hpp"

namespace hmr::detail {
namespace {

using Texts = std::span<const std::string_view>;

bool has_brackets(std::string_view list) {
  list = trim_blanks(list);
  return list.starts_with('[') && list.ends_with(']');
}

// A list is "1 2 3" or "[1, 2, 3]".
template <class Visit>
void for_each_item(std::string_view list, const Visit& visit) {
  const char* between = " \t\r\n";
  list = trim_blanks(list);
  if (has_brackets(list)) {
    list = list.substr(1, list.size() - 2);
    between = " \t\r\n,";
    if (trim_blanks(list).starts_with(',')) visit(list.substr(0, 0));
  }
  for (auto start = list.find_first_not_of(between); start != std::string_view::npos;) {
    std::string_view item = list.substr(start, list.find_first_of(between, start) - start);
    const std::size_t end = start + item.size();
    start = list.find_first_not_of(between, end);
    if (item.size() > 1 && item.starts_with('"') && item.ends_with('"')) {
      item = item.substr(1, item.size() - 2);
    }
    visit(item);
    // The empty item of [1,,2] is no number, and must not be passed over.
    if (std::ranges::count(list.substr(end, start - end), ',') > 1) visit(list.substr(end, 0));
  }
}

std::size_t items_in(std::string_view list) {
  std::size_t count = 0;
  for_each_item(list, [&](std::string_view /*item*/) { ++count; });
  return count;
}

// The first fault of each bad row.
using Faults = std::map<std::size_t, BadRow>;

class ColumnConverter {
 public:
  ColumnConverter(const Field& field, std::string_view label, Texts texts, const Batch& batch,
                  Faults& faults)
      : field_(field), label_(label), texts_(texts), batch_(batch), faults_(faults) {}

  void convert(const ParseOptions& parsing, const DateOrderSearch& order_of_file) {
    if (!field_.type.is_variable()) {
      std::fill_n(values(), texts_.size() * field_.type.row_bytes(), std::byte{0});
    }
    if (field_.is_nested()) return copy_cells();
    if (field_.is_text()) return field_.type.is_variable() ? copy_texts() : copy_characters();
    with_reader(field_.value.scalar, parsing, order_of_file, [&](const auto& reader) {
      field_.is_list() ? read_lists(reader) : read_values(reader);
    });
  }

 private:
  [[nodiscard]] std::byte* values() const { return batch_.values(field_.column); }

  [[gnu::noinline]] void fail(std::size_t row, std::string_view text, std::string_view why,
                              bool is_fatal = false) {
    BadRow bad{{}, fmt::format("{}: {} {}", label_, in_quotes(text), why), is_fatal};
    if (is_fatal) faults_.erase(row);
    faults_.try_emplace(row, std::move(bad));
  }

  [[gnu::noinline]] void fail_to_read(std::size_t row, std::string_view text) {
    fail(row, text, "is not " + describe_type(field_.value.scalar));
  }

  template <class Reader>
  void read(const Reader& reader, std::size_t row, std::string_view text,
            typename Reader::Value& value) {
    try {
      if (!reader(text, value)) fail_to_read(row, text);
    } catch (const AmbiguousValue& ambiguous) {
      fail(row, text, ambiguous.why, true);
    }
  }

  [[nodiscard]] bool is_absent(std::size_t row) const {
    return field_.is_optional() && batch_.values(field_.flags.back())[row] == std::byte{0};
  }

  template <class Reader>
  [[gnu::flatten]] void read_values(const Reader& reader) {
    auto* out = reinterpret_cast<typename Reader::Value*>(values());
    for (std::size_t row = 0; row < texts_.size(); ++row) {
      if (!is_absent(row)) read(reader, row, texts_[row], out[row]);
    }
  }

  template <class Reader>
  void read_lists(const Reader& reader) {
    using Value = typename Reader::Value;
    const bool is_variable = field_.type.is_variable();
    std::size_t end = 0;
    if (is_variable) batch_.offsets(field_.column)[0] = 0;
    for (std::size_t row = 0; row < texts_.size(); ++row) {
      if (!is_variable) end = row * field_.type.elements;
      if (is_variable || items_in(texts_[row]) == field_.type.elements) {
        // Within brackets a comma separates items, so the decimal mark must be a point.
        Reader of_items = reader;
        if constexpr (requires { reader.mark; }) {
          if (has_brackets(texts_[row])) of_items.mark = ParseOptions::kPoint;
        }
        for_each_item(texts_[row], [&](std::string_view item) {
          read(of_items, row, item, reinterpret_cast<Value*>(values())[end++]);
        });
      } else if (!is_absent(row)) {
        fail(row, texts_[row], fmt::format("is not a list of {}", field_.type.elements));
      }
      if (is_variable) batch_.offsets(field_.column)[row + 1] = end * sizeof(Value);
    }
  }

  void copy_cells() {
    std::uint64_t* const offsets = batch_.offsets(field_.column);
    offsets[0] = 0;
    for (std::size_t row = 0; row < texts_.size(); ++row) {
      std::ranges::copy(texts_[row], reinterpret_cast<char*>(values()) + offsets[row]);
      offsets[row + 1] = offsets[row] + texts_[row].size();
    }
  }

  void copy_texts() {
    char* const out = reinterpret_cast<char*>(values());
    std::uint64_t* const offsets = batch_.offsets(field_.column);
    offsets[0] = 0;
    bool are_whole = true;  // none starts within a character that the one before it began
    for (std::size_t row = 0; row < texts_.size(); ++row) {
      const std::string_view text = texts_[row];
      offsets[row + 1] = std::ranges::copy(text, out + offsets[row]).out - out;
      are_whole &= text.empty() || (text[0] & 0xc0) != 0x80;
      if (text.size() > kMaxFieldBytes) {
        fail(row, text, fmt::format("is longer than the limit of {} MiB", kMaxFieldBytes >> 20));
      }
    }
    if (are_whole && is_utf8({out, offsets[texts_.size()]})) return;
    for (std::size_t row = 0; row < texts_.size(); ++row) {
      if (!is_utf8(texts_[row])) {
        fail(row, texts_[row], "is not UTF-8: set the option `encoding`, to \"windows-1252\" say");
      }
    }
  }

  void copy_characters() {
    const std::size_t room = field_.type.elements;
    for (std::size_t row = 0; row < texts_.size(); ++row) {
      const std::string_view text =
          texts_[row].size() > room ? trim_blanks(texts_[row]) : texts_[row];
      if (room == 1 ? text.size() == 1 : text.size() <= room) {
        std::ranges::copy(text, reinterpret_cast<char*>(values()) + row * room);
      } else if (!is_absent(row)) {
        fail(row, text,
             room == 1 ? "is not one character" : fmt::format("is longer than {} bytes", room));
      }
    }
  }

  const Field& field_;
  std::string_view label_;
  Texts texts_;
  const Batch& batch_;
  Faults& faults_;
};

// An optional is present if any field within it has a text.
void set_flags(const FieldTexts& texts, std::span<const Field> fields, const Batch& batch) {
  clear_flags(fields, batch);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    for (const std::size_t flag : fields[i].flags) {
      std::byte* is_there = batch.values(flag);
      for (const std::string_view text : texts.by_field[i]) {
        *is_there++ |= std::byte{text.data() != nullptr};
      }
    }
  }
  for (const auto& [row, flag] : texts.present) batch.values(flag)[row] = std::byte{1};
}

}  // namespace

void FieldTexts::reject(std::string_view row, std::string why, bool is_fatal) {
  for (std::vector<std::string_view>& column : by_field) column.resize(rows.size());
  bad.push_back({row, std::move(why), is_fatal});
}

Batch convert_fields(FieldTexts& texts, Schema schema, std::span<const Field> record,
                     const FieldLayout& layout, const DateOrderSearch& order_of_file) {
  // The fields that the file lacks come last, with the same text in every row.
  std::vector<Field> fields = layout.origins.held_among(record);
  const std::size_t held = fields.size();
  for (std::size_t i = 0; i < record.size(); ++i) {
    if (layout.origins.holds(i)) continue;
    fields.push_back(record[i]);
    texts.by_field.emplace_back(texts.rows.size(), layout.origins.text_from_folder(i));
  }
  std::vector<std::uint64_t> bytes(schema.size);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields[i];
    if (!field.is_optional() && !field.type.is_variable()) continue;
    for (std::string_view& text : texts.by_field[i]) {
      if (field.is_optional() && !field.is_text() && !field.is_nested() &&
          !(field.is_list() && text.empty()) && means_absent(text))
        text = {};
      bytes[field.column] +=
          field.is_list() ? items_in(text) * field.type.element_bytes : text.size();
    }
  }
  Batch batch(schema, texts.rows.size(), bytes, false);
  set_flags(texts, fields, batch);
  Faults faults;
  // The file's date order is looked up at most once, since that takes a lock.
  std::optional<std::optional<DateOrder>> order;
  const DateOrderSearch known_order = [&] {
    return order ? *order : order.emplace(order_of_file());
  };
  for (std::size_t i = 0; i < fields.size(); ++i) {
    ColumnConverter(fields[i], i < held ? layout.labels[i] : "its folder", texts.by_field[i], batch,
                    faults)
        .convert(i < held ? layout.parsing : ParseOptions(), known_order);
  }
  if (faults.empty()) return batch;

  std::vector<RowRef> good;
  for (std::uint32_t row = 0; row < batch.rows(); ++row) {
    if (const auto fault = faults.find(row); fault != faults.end()) {
      fault->second.text = texts.rows[row];
      texts.bad.push_back(std::move(fault->second));
    } else {
      texts.rows[good.size()] = texts.rows[row];
      good.push_back({0, row});
    }
  }
  texts.rows.resize(good.size());
  return select_rows(schema, {&batch, 1}, good);
}

std::optional<DateOrder> first_date_order(const FieldTexts& texts, std::span<const Field> fields) {
  for (std::size_t row = 0; row < texts.rows.size(); ++row) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::string_view text = texts.by_field[i][row];
      const bool has_date = fields[i].type.logical_type == LogicalType::kDate ||
                            fields[i].value.scalar.clock != Clock::kNone;
      if (!has_date || fields[i].is_nested() || iso_date(text.substr(0, 10))) continue;
      if (const auto order = order_shown_by(date_of_timestamp(trim_blanks(text)))) return order;
    }
  }
  return std::nullopt;
}

bool is_utf8(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace hmr::detail
