// The fields of a record as files have them: flattened, named, and perhaps optional. It also
// matches fields to a file's columns by name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hmr/runtime/formats.hpp>

#include "data/batch.hpp"

namespace hmr::detail {

struct Field {
  std::string name;  // empty if it has only a position
  ColumnType type;
  std::size_t column;
  std::vector<std::size_t> flags{};       // columns that must all be true for it to be present
  std::vector<std::string> flag_names{};  // of the optionals that those columns stand for
  ValueType value{};                      // without the optionals that the flags stand for

  [[nodiscard]] bool is_optional() const { return !flags.empty(); }
  [[nodiscard]] bool is_text() const { return type.kind == ElementKind::kChar; }
  [[nodiscard]] bool is_nested() const {
    return type.kind == ElementKind::kOpaque && type.is_variable();
  }
  [[nodiscard]] bool is_list() const {
    return !is_text() && !is_nested() && type.elements != 1;
  }  // of scalars
  [[nodiscard]] bool is_single() const { return !is_nested() && !is_list(); }  // one scalar or text
  [[nodiscard]] TickPeriod period() const { return value.scalar.period; }

  [[nodiscard]] bool is_present(const BatchView& batch, std::size_t row) const {
    for (const std::size_t flag : flags) {
      if (batch.columns[flag].values[row] == std::byte{0}) return false;
    }
    return true;
  }

  // An array of characters ends at its first zero.
  [[nodiscard]] std::string_view bytes(const BatchView& batch, std::size_t row) const {
    const auto& [values, offsets] = batch.columns[column];
    const char* start = reinterpret_cast<const char*>(values);
    if (type.is_variable()) return {start + offsets[row], offsets[row + 1] - offsets[row]};
    const std::string_view cell(start + row * type.row_bytes(), type.row_bytes());
    return is_text() && type.elements > 1 ? cell.substr(0, cell.find('\0')) : cell;
  }
};

using Renamed = std::vector<std::pair<std::string, std::string>>;

std::vector<Field> list_fields(const NamedSchema& record);
// The fields with `renamed` applied. Throws if `reader` could not fill them. A format that
// `has_objects` can tell an absent struct from one whose fields are all absent.
std::vector<Field> fields_to_read(const char* reader, const NamedSchema& record,
                                  const Renamed& renamed, bool has_objects = false);
// The fields that `partition_by` names, and the others, which go into the files. Both throw if the
// option does not fit the record.
std::vector<Field> partition_fields(const Writing& writing);
std::vector<Field> fields_to_write(const Writing& writing);

// Throws if a field holds a type that no file has a form for. `caller` is for that message.
void require_file_form(const char* caller, std::span<const Field> fields);

// Lists, maps and structs may be nested this deep, in a file and in a record.
inline constexpr int kDeepestNesting = 200;

bool all_have_names(std::span<const Field> fields);
// Whether some field cannot be empty, so that a row of empty texts cannot be a record.
bool needs_some_value(std::span<const Field> fields);

// A std::optional around a struct, which a format with nesting holds as a struct or as null.
struct OptionalStruct {
  std::string name;
  std::size_t flag;
  bool needs_value;  // it has a field that is not optional
};

std::vector<OptionalStruct> optional_structs(std::span<const Field> fields);
// Marks every optional of every row as absent.
void clear_flags(std::span<const Field> fields, const Batch& batch);

// The name in lower case, without blanks and ASCII punctuation: "Unit Price" gives "unitprice".
std::string loose_name(std::string_view name);

// Returns the first item that has this exact name, or else the first that has its loose name.
template <class Items, class NameOf = std::identity>
auto find_by_name(Items&& items, std::string_view name, const NameOf& name_of = {}) {
  const auto exact = std::ranges::find(items, name, name_of);
  const std::string loose = loose_name(name);
  if (exact != items.end() || loose.empty()) return exact;
  return std::ranges::find(
      items, loose, [&](const auto& item) { return loose_name(std::invoke(name_of, item)); });
}

inline constexpr std::size_t kNoColumn = SIZE_MAX;

// The position that find_by_name finds, or else kNoColumn. Throws if two columns match equally
// well; `location` is for that message.
std::size_t find_column(const std::string& name, std::span<const std::string> columns,
                        std::string_view location);

// Names a type for messages, as in "a 32-bit integer".
std::string describe_type(ColumnType type);
std::string describe_type(const ScalarType& type);

// As in "milliseconds".
std::string describe_unit(TickPeriod period);

// A field, or a struct of them, for the writers that nest the flattened fields again.
struct FieldNode {
  std::string name{};            // within its struct
  const Field* field = nullptr;  // null for a struct
  std::size_t flag = kNoColumn;  // the column that says whether an optional struct is present
  std::vector<FieldNode> members{};

  [[nodiscard]] bool is_absent_struct(const BatchView& batch, std::size_t row) const {
    return flag != kNoColumn && batch.columns[flag].values[row] == std::byte{0};
  }
};

// Returns the record as a struct, in which "from.city" is the member `city` of the member `from`.
FieldNode nest_fields(std::span<const Field> fields);

}  // namespace hmr::detail
