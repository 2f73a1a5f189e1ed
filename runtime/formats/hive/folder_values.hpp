// The values that the partition folders of a path give to a record's fields.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "formats/fields.hpp"
#include "io/input_file.hpp"
#include "source/predicate.hpp"

namespace hmr::detail {

struct FolderValue {
  std::uint64_t field = 0;
  std::optional<std::string> text{};  // empty if the value is absent
  std::string bytes{};                // as the field's column has them
  // A folder that a listing or a glob has found overrides the file's own column. One that the user
  // has written in the path may be unrelated to the table, so it only fills a field that the file
  // lacks.
  bool overrides = false;

  auto fields() { return std::tie(field, text, bytes, overrides); }
};

// Throws if a folder that overrides has a value that its field cannot hold.
std::vector<FolderValue> folder_values(const std::string& path, std::size_t given_bytes,
                                       std::span<const Field> fields);

// Admits the paths whose folders allow a record to satisfy the predicate. Both arguments must
// outlive it.
PathFilter folder_filter(const Predicate& predicate, std::span<const Field> fields);

}  // namespace hmr::detail
