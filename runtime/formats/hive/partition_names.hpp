// The names of Hive's partition folders, such as year=2024, in both directions.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/fields.hpp"

namespace hmr::detail {

struct PartitionFolder {
  std::string name;
  std::optional<std::string> value;  // empty for __HIVE_DEFAULT_PARTITION__
  std::size_t start;                 // in the path
  std::size_t end;
};

// Those among the folders of a path, with their % escapes decoded. The part after the last slash is
// no folder.
std::vector<PartitionFolder> partition_folders(std::string_view path);

// The subfolders of a row, each with its slash. Every character that a path or a reader could give
// a meaning is escaped, so any text stays one folder's value.
std::string partition_path(std::span<const Field> keys, const BatchView& batch, std::size_t row);

}  // namespace hmr::detail
