// The file system of paths that have no scheme: whatever the operating system has mounted.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "io/file_system.hpp"

namespace hmr::detail {

std::shared_ptr<FileSystem> make_local_file_system();

// The paths in a local folder, in any order. There are none if it cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

}  // namespace hmr::detail
