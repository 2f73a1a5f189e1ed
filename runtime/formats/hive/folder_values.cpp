#include "formats/hive/folder_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/fault.hpp"
#include "data/ordinal.hpp"
#include "formats/field_texts.hpp"
#include "formats/hive/partition_names.hpp"
#include "formats/value_readers.hpp"
#include "source/column_filter.hpp"

namespace hmr::detail {
namespace {

// Fills in the value's bytes. Returns why that is impossible, or else nothing.
std::string convert_folder_value(const Field& field, FolderValue& value) try {
  if (value.text && field.is_optional() && !field.is_text() && means_absent(*value.text))
    value.text.reset();
  value.bytes.resize(field.type.is_variable() ? 0 : field.type.row_bytes());
  if (!value.text) return field.is_optional() ? "" : "is absent, which only a std::optional can be";
  const std::string& text = *value.text;
  if (!field.is_text()) {
    const bool is_read =
        scalar_reader(field.value.scalar)(text, reinterpret_cast<std::byte*>(value.bytes.data()));
    return is_read ? "" : "is not " + describe_type(field.value.scalar);
  }
  if (!is_utf8(text)) return "is not UTF-8";
  const std::size_t room = field.type.elements;
  if (room == 1 ? text.size() != 1 : text.size() > room)
    return fmt::format("does not fit a field of length {}", room);
  value.bytes.replace(0, text.size(), text);
  return {};
} catch (const AmbiguousValue&) {
  return "is ambiguous: a folder has a date as 2024-12-31, and a number with a decimal point";
}

bool passes_test(const Predicate& test, const Field& field, const FolderValue& value) {
  const std::optional<ColumnFilter> filter =
      ColumnFilter::of(test, field.column, field.type, field.period());
  if (!filter) return true;
  if (!value.text) return false;
  if (field.is_text()) return filter->passes(*value.text);
  bool passes = true;
  with_ordinal_type(field.type, [&]<class T>(T number) {
    std::memcpy(&number, value.bytes.data(), sizeof(number));
    filter->with_test([&](const auto& holds) { passes = holds(ordinal_of(number)); });
  });
  return passes;
}

}  // namespace

std::vector<FolderValue> folder_values(const std::string& path, std::size_t given_bytes,
                                       std::span<const Field> fields) {
  std::vector<FolderValue> values;
  for (const PartitionFolder& folder : partition_folders(path)) {
    const auto field = find_by_name(fields, folder.name, &Field::name);
    if (field == fields.end() || !field->is_single()) continue;
    FolderValue value{static_cast<std::uint64_t>(field - fields.begin()),
                      folder.value,
                      {},
                      folder.start >= given_bytes};
    std::string fault = convert_folder_value(*field, value);
    const auto outer = std::ranges::find(values, value.field, &FolderValue::field);
    if (outer != values.end() && outer->overrides && outer->text != value.text)
      fault = "differs from that in a folder above it";
    if (fault.empty()) {
      outer != values.end() ? void(*outer = std::move(value)) : values.push_back(std::move(value));
    } else if (value.overrides) {
      throw Error(fmt::format("{}: the folder's value for {} {}", path.substr(0, folder.end),
                              in_quotes(field->name), fault));
    }
  }
  return values;
}

PathFilter folder_filter(const Predicate& predicate, std::span<const Field> fields) {
  if (predicate.is_true()) return {};
  return [&predicate, fields](const std::string& path, std::size_t given_bytes) {
    const std::vector<FolderValue> values = folder_values(path, given_bytes, fields);
    // A test of any other field may hold.
    return predicate.holds([&](const Predicate& test) {
      return std::ranges::all_of(values, [&](const FolderValue& value) {
        return !value.overrides || passes_test(test, fields[value.field], value);
      });
    });
  };
}

}  // namespace hmr::detail
