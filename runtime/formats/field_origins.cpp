#include "formats/field_origins.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

// Whether `inner` is the path `outer`, or lies within it.
bool lies_within(std::string_view inner, std::string_view outer) {
  return inner.starts_with(outer) &&
         (inner.size() == outer.size() || inner[outer.size()] == '.' || inner[outer.size()] == '[');
}

}  // namespace

FieldOrigins::FieldOrigins(const InputFile& file, std::span<const Field> record)
    : is_held(record.size(), 1), from_folders(folder_values(file.name, file.given_bytes, record)) {
  for (const FolderValue& value : from_folders) is_held[value.field] = value.overrides ? 0 : 1;
}

void FieldOrigins::drop_lacking(std::span<const Field> record,
                                const std::function<bool(const Field&)>& has_column) {
  std::vector<bool> is_missing(record.size());
  for (std::size_t i = 0; i < record.size(); ++i) {
    if (!holds(i) || has_column(record[i])) continue;
    is_missing[i] = folder_value(i) == nullptr;
    if (!is_missing[i]) is_held[i] = 0;
  }
  missing.emplace();
  for (std::size_t i = 0; i < record.size(); ++i) {
    if (!is_missing[i] || !record[i].is_optional()) continue;
    // A member of an optional struct can be missing only together with all the others.
    const auto is_present_sibling = [&](const Field& other) {
      return !is_missing[&other - record.data()] &&
             std::ranges::count(other.flags, record[i].flags.back()) != 0;
    };
    if (std::ranges::any_of(record, is_present_sibling)) continue;
    is_held[i] = 0;
    missing->push_back(record[i].name);
  }
}

std::vector<Field> FieldOrigins::held_among(std::span<const Field> record) const {
  std::vector<Field> held;
  for (std::size_t i = 0; i < record.size(); ++i) {
    if (holds(i)) held.push_back(record[i]);
  }
  return held;
}

const FolderValue* FieldOrigins::folder_value(std::size_t field) const {
  const auto found = std::ranges::find(from_folders, field, &FolderValue::field);
  return found != from_folders.end() ? &*found : nullptr;
}

std::string_view FieldOrigins::text_from_folder(std::size_t field) const {
  const FolderValue* value = folder_value(field);
  return value != nullptr && value->text ? *value->text : std::string_view();
}

void MissingFields::add(const std::string& file, const FieldOrigins& origins) {
  if (!origins.missing) return;
  if (!first_file_) {
    first_file_ = file;
    paths_ = *origins.missing;
    return;
  }
  std::vector<std::string> common;
  for (const std::string& known : paths_) {
    for (const std::string& own : *origins.missing) {
      if (lies_within(known, own) || lies_within(own, known))
        common.push_back(known.size() > own.size() ? known : own);
    }
  }
  paths_ = std::move(common);
}

void MissingFields::require_none() const {
  if (is_empty()) return;
  throw Error(
      fmt::format("{} has no column {}, and nor has any other file of the input. An optional field "
                  "may be missing only "
                  "from some files: mend its name, or choose a column with the option `renamed`",
                  first_file_.value_or(""), in_quotes(paths_.front())));
}

}  // namespace hmr::detail
