#include "formats/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

// Whether some field has no further optional between this one and itself.
bool guards_value(std::span<const Field> fields, std::size_t flag) {
  return std::ranges::any_of(fields, [&](const Field& field) {
    return field.is_optional() && field.flags.back() == flag;
  });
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
    if (column < record.periods.size()) field.period = record.periods[column];
  }
  return fields;
}

std::vector<Field> fields_to_read(const char* reader, const NamedSchema& record,
                                  const Renamed& renamed, bool has_objects) {
  std::vector<Field> fields = list_fields(record);
  if (fields.empty()) throw Error(fmt::format("{}: the record has no fields", reader));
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

std::size_t find_column(const Field& field, std::span<const std::string> columns,
                        std::string_view location) {
  const std::string loose = loose_name(field.name);
  for (const bool is_exact : {true, false}) {
    const auto matches = [&](const std::string& column) {
      return is_exact ? column == field.name : !loose.empty() && loose_name(column) == loose;
    };
    const auto first = std::ranges::find_if(columns, matches);
    if (first == columns.end()) continue;
    const auto second = std::find_if(first + 1, columns.end(), matches);
    if (second == columns.end()) return first - columns.begin();
    throw Error(fmt::format("{}: {} could be column {} ({}) or column {} ({}): {}", location,
                            in_quotes(field.name), first - columns.begin() + 1, in_quotes(*first),
                            second - columns.begin() + 1, in_quotes(*second),
                            *first == *second ? "give one of them another name"
                                              : "choose one with the option `renamed`"));
  }
  return kNoColumn;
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

}  // namespace hmr::detail
