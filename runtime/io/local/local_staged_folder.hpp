// A local output folder that is complete or absent. It is filled under a hidden name, and renamed.
#pragma once

#include <memory>
#include <string>

#include "io/file_system.hpp"

namespace hmr::detail {

// A folder may hold anything. So unless it `overwrites`, this replaces only an empty one, or one
// that an earlier attempt of the same job wrote and that has not changed since.
std::unique_ptr<StagedFolder> create_local_folder(const std::string& path, bool overwrites);
std::unique_ptr<StagedFolder> join_local_folder(const std::string& path, const std::string& token);

// Syncs the files that a library has written in `subfolder`, and moves them to the folder above it.
// `name` is for messages.
void move_files_up(const std::string& subfolder, const std::string& name);

}  // namespace hmr::detail
