// The steps of an atomic local output. A file or a folder is written under a hidden staging path,
// and is renamed to its final path once it is complete. Each `name` is only for messages.
#pragma once

#include <filesystem>
#include <string>

#include "io/file.hpp"

namespace hmr::detail {

// The absolute path that the output `path` will have, with no slash at its end. Renaming over a
// link would break the link, so this is where it leads, even if nothing is there yet.
std::filesystem::path final_path_of(const std::string& path);

// A new hidden path in the folder of `target`.
std::string staging_path_for(const std::filesystem::path& target);

// Throws now for whatever would make the final rename fail.
void check_can_replace(const std::filesystem::path& target, const std::string& name);

// Gives `staged` the owner, group, mode, access control lists and other extended attributes of the
// file or folder that it will replace. If the process may not set one of them, it narrows the mode,
// so that nobody gains access.
void copy_permissions(const std::string& original, const File& staged);

// Returns when the file, or the names in the folder, are on the disk.
void sync_path(const std::filesystem::path& path, const std::string& name);

}  // namespace hmr::detail
