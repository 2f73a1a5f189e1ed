// Where each field of a record comes from in one file of a table: from the file itself, from a
// partition folder, or from nowhere. Only an optional can be missing, and only from some of the
// files.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "formats/fields.hpp"
#include "formats/hive/folder_values.hpp"
#include "io/input_file.hpp"

namespace hmr::detail {

struct FieldOrigins {
  FieldOrigins() = default;
  // At first the file is taken to hold every field that no folder overrides.
  FieldOrigins(const InputFile& file, std::span<const Field> record);

  // Marks the fields that the file lacks as not held, if a folder fills them or they are optional.
  // The caller reports any other field that the file lacks.
  void drop_lacking(std::span<const Field> record,
                    const std::function<bool(const Field&)>& has_column);

  [[nodiscard]] bool holds(std::size_t field) const { return is_held[field] != 0; }
  [[nodiscard]] std::vector<Field> held_among(std::span<const Field> record) const;
  // Null if no folder has the field. The text's `data` is null also if the value is absent.
  [[nodiscard]] const FolderValue* folder_value(std::size_t field) const;
  [[nodiscard]] std::string_view text_from_folder(std::size_t field) const;

  auto fields() { return std::tie(is_held, from_folders, missing); }

  std::vector<std::uint8_t> is_held;  // by field
  std::vector<FolderValue> from_folders;
  // The paths of the missing fields, such as "lines[].discount". It is not set if the file names no
  // columns.
  std::optional<std::vector<std::string>> missing;
};

// Finds an optional field that no file has, since that is probably misspelt.
class MissingFields {
 public:
  // `parts` are those of a FileSource whose layout has `origins`.
  template <class Part>
  explicit MissingFields(const std::vector<Part>& parts) {
    for (const auto& [file, layout] : parts) add(file.name, layout.origins);
  }

  [[nodiscard]] bool is_empty() const { return paths_.empty(); }
  // Throws unless it is empty.
  void require_none() const;

 private:
  void add(const std::string& file, const FieldOrigins& origins);

  std::optional<std::string> first_file_;
  std::vector<std::string> paths_;  // that all files so far lack
};

}  // namespace hmr::detail
