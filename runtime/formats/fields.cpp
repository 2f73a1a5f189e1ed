#include "formats/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

// Whether some field has no further optional between this one and itself.
bool guards_value(std::span<const Field> fields, std::size_t flag) {
  return std::ranges::any_of(fields, [&](const Field& field) {
    return field.is_optional() && field.flags.back() == flag;
  });
}

ValueType value_type_of_column(ColumnType column) {
  const std::uint32_t length = std::exchange(column.elements, 1);
  if (column.kind == ElementKind::kChar) return {ValueType::kText, {column}, length};
  return {length == 1 ? ValueType::kScalar : ValueType::kRun, {column}, length};
}

bool has_file_form(const ValueType& type, std::set<const ValueType*>& seen) {
  if (!seen.insert(&type).second) return true;
  return type.kind != ValueType::kUnsupported && type.scalar.column.kind != ElementKind::kOpaque &&
         std::ranges::all_of(type.members, [&](const ValueType::Member& member) {
           return has_file_form(member.type(), seen);
         });
}

// Takes the fields whose names start with `path` off the front of `rest`.
void take_members(FieldNode& parent, const std::string& path, std::span<const Field>& rest,
                  std::span<const OptionalStruct> structs) {
  while (!rest.empty() && rest.front().name.starts_with(path)) {
    const Field& field = rest.front();
    const std::string name = field.name.substr(0, field.name.find('.', path.size()));
    FieldNode& member = parent.members.emplace_back(FieldNode{name.substr(path.size())});
    if (name == field.name) {
      member.field = &field;
      rest = rest.subspan(1);
      continue;
    }
    const auto optional = std::ranges::find(structs, name, &OptionalStruct::name);
    if (optional != structs.end()) member.flag = optional->flag;
    take_members(member, name + '.', rest, structs);
  }
}

}  // namespace

std::vector<Field> list_fields(const NamedSchema& record) {
  const auto name_of = [&](std::size_t column) {
    return column < record.names.size() ? record.names[column] : "";
  };
  std::vector<Field> fields;
  std::vector<std::size_t> flags;
  for (std::size_t column = 0; column < record.schema.size; ++column) {
    std::erase_if(flags, [&](std::size_t flag) {
      return column > flag + record.schema.columns[flag].guarded;
    });
    const ColumnType type = record.schema.columns[column];
    if (type.guarded != 0) {
      flags.push_back(column);
      continue;
    }
    Field& field = fields.emplace_back(Field{name_of(column), type, column, flags});
    for (const std::size_t flag : flags) field.flag_names.push_back(name_of(flag));
    const bool is_described = column < record.types.size() && record.types[column] != nullptr;
    field.value = is_described ? *record.types[column] : value_type_of_column(type);
  }
  return fields;
}

std::vector<Field> fields_to_read(const char* reader, const NamedSchema& record,
                                  const Renamed& renamed, bool has_objects) {
  std::vector<Field> fields = list_fields(record);
  if (fields.empty()) throw Error(fmt::format("{}: the record has no fields", reader));
  require_file_form(reader, fields);
  const std::vector<OptionalStruct> objects =
      has_objects ? optional_structs(fields) : std::vector<OptionalStruct>();
  for (const Field& field : fields) {
    for (const std::size_t flag : field.flags) {
      if (guards_value(fields, flag) ||
          std::ranges::find(objects, flag, &OptionalStruct::flag) != objects.end()) {
        continue;
      }
      throw Error(fmt::format(
          "{}: the optional around {} holds only optionals, so the file cannot show whether it is "
          "absent: give it a field that is not optional, or remove it",
          reader, in_quotes(field.name)));
    }
  }
  const std::vector<Field> original = fields;
  for (const auto& [name, column] : renamed) {
    const auto field = std::ranges::find(original, name, &Field::name);
    if (field == original.end() || name.empty()) {
      throw Error(fmt::format("{}: `renamed` names {}, which is no field of the record", reader,
                              in_quotes(name)));
    }
    fields[field - original.begin()].name = column;
  }
  return fields;
}

std::vector<Field> partition_fields(const Writing& writing) {
  const std::vector<Field> fields = list_fields(writing.record);
  std::vector<Field> keys;
  for (const std::string& name : writing.folder.partition_by) {
    const auto field = std::ranges::find(fields, name, &Field::name);
    const char* fault = field == fields.end() || name.empty() ? "which is no field of the record"
                        : !field->is_single()                 ? "which is not a single value"
                        : std::ranges::count(keys, name, &Field::name) != 0
                            ? "which it has named before"
                        : keys.size() + 1 == fields.size() ? "which leaves no field for the files"
                                                           : nullptr;
    if (fault != nullptr)
      throw Error(
          fmt::format("{}: `partition_by` names {}, {}", writing.action, in_quotes(name), fault));
    keys.push_back(*field);
  }
  return keys;
}

std::vector<Field> fields_to_write(const Writing& writing) {
  std::vector<Field> fields = list_fields(writing.record);
  require_file_form(writing.action, fields);
  for (const Field& key : partition_fields(writing)) {
    std::erase_if(fields, [&](const Field& field) { return field.column == key.column; });
  }
  return fields;
}

void require_file_form(const char* caller, std::span<const Field> fields) {
  for (const Field& field : fields) {
    if (std::set<const ValueType*> seen; has_file_form(field.value, seen)) continue;
    throw Error(fmt::format(
        "{}: {} holds an __int128, or a variant within a container, which have no form in a file",
        caller, field.name.empty() ? "the record" : in_quotes(field.name)));
  }
}

bool all_have_names(std::span<const Field> fields) {
  return std::ranges::none_of(fields, [](const Field& field) { return field.name.empty(); });
}

bool needs_some_value(std::span<const Field> fields) {
  return std::ranges::any_of(fields, [](const Field& field) {
    return !field.is_optional() && !field.type.is_variable() &&
           (!field.is_text() || field.type.elements == 1);
  });
}

std::vector<OptionalStruct> optional_structs(std::span<const Field> fields) {
  std::map<std::string, std::set<std::size_t>> flags_by_name;
  for (const Field& field : fields) {
    for (std::size_t i = 0; i < field.flags.size(); ++i) {
      const std::string& name = field.flag_names[i];
      if (!name.empty() && field.name.starts_with(name + '.')) {
        flags_by_name[name].insert(field.flags[i]);
      }
    }
  }
  std::vector<OptionalStruct> structs;
  for (const auto& [name, flags] : flags_by_name) {
    // The alternatives of a variant share its name, and none of them stands for all of it.
    if (flags.size() == 1)
      structs.push_back({name, *flags.begin(), guards_value(fields, *flags.begin())});
  }
  return structs;
}

void clear_flags(std::span<const Field> fields, const Batch& batch) {
  for (const Field& field : fields) {
    for (const std::size_t flag : field.flags) {
      std::fill_n(batch.values(flag), batch.rows(), std::byte{0});
    }
  }
}

std::string loose_name(std::string_view name) {
  std::string loose;
  while (!name.empty()) {
    const char c = name.front();
    const std::size_t blank = name.starts_with("\u00a0")                                 ? 2
                              : name.starts_with("\ufeff") || name.starts_with("\u200b") ? 3
                                                                                         : 0;
    name.remove_prefix(std::max<std::size_t>(blank, 1));
    if (c >= 'A' && c <= 'Z') loose += static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || ((c & 0x80) != 0 && blank == 0)) {
      loose += c;
    }
  }
  return loose;
}

std::size_t find_column(const std::string& name, std::span<const std::string> columns,
                        std::string_view location) {
  const auto first = find_by_name(columns, name);
  if (first == columns.end()) return kNoColumn;
  const std::span rest(first + 1, columns.end());
  const auto second = *first == name ? std::ranges::find(rest, name) : find_by_name(rest, name);
  if (second == rest.end()) return first - columns.begin();
  throw Error(fmt::format("{}: {} could be column {} ({}) or column {} ({}): {}", location,
                          in_quotes(name), first - columns.begin() + 1, in_quotes(*first),
                          second - columns.begin() + 1, in_quotes(*second),
                          *first == *second ? "give one of them another name"
                                            : "choose one with the option `renamed`"));
}

std::string describe_type(ColumnType type) {
  if (type.logical_type == LogicalType::kDate) return "a date";
  if (type.logical_type == LogicalType::kDecimal) {
    return fmt::format("a number of up to {} digits, {} of them decimals",
                       type.element_bytes == 8 ? 18 : 38, type.scale);
  }
  if (type.kind == ElementKind::kBool) return "true or false";
  if (type.kind == ElementKind::kChar) return "text";
  const char* kind = type.kind == ElementKind::kFloat    ? "float"
                     : type.kind == ElementKind::kSigned ? "integer"
                                                         : "unsigned integer";
  return fmt::format("{} {}-bit {}", type.element_bytes == 1 ? "an" : "a", 8 * type.element_bytes,
                     kind);
}

std::string describe_type(const ScalarType& type) {
  if (type.clock == Clock::kNone) return describe_type(type.column);
  return fmt::format("a valid {}, in whole {} that fit the field",
                     type.clock == Clock::kUtc ? "timestamp" : "timestamp without a zone",
                     describe_unit(type.period));
}

std::string describe_unit(TickPeriod period) {
  constexpr auto kNames =
      std::to_array<std::pair<TickPeriod, const char*>>({{{86'400, 1}, "days"},
                                                         {{3600, 1}, "hours"},
                                                         {{60, 1}, "minutes"},
                                                         {{1, 1}, "seconds"},
                                                         {{1, 1000}, "milliseconds"},
                                                         {{1, 1'000'000}, "microseconds"},
                                                         {{1, 1'000'000'000}, "nanoseconds"}});
  const auto* named =
      std::ranges::find_if(kNames, [&](const auto& each) { return each.first == period; });
  return named != kNames.end() ? named->second
                               : fmt::format("units of {}/{} s", period.num, period.den);
}

FieldNode nest_fields(std::span<const Field> fields) {
  FieldNode record;
  take_members(record, "", fields, optional_structs(fields));
  return record;
}

}  // namespace hmr::detail
