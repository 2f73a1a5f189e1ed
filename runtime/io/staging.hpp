// What files and folders share that are written under a hidden name, and then renamed.
#pragma once

#include <filesystem>
#include <string>

namespace hmr::detail {

// The absolute path that a draft for `path` will take, with no slash at its end. Replacing a link
// would cut it, so this is where the link leads, even if nothing is there yet.
std::filesystem::path final_path_of(const std::string& path);

// A new hidden name in the folder of `target`.
std::string staging_path_for(const std::filesystem::path& target);

// Throws now for what would make the final rename fail. `name` is for the message.
void check_can_replace(const std::filesystem::path& target, const std::string& name);

// Returns when the file, or the names in the folder, are on the disk.
void sync_path(const std::filesystem::path& path, const std::string& name);

}  // namespace hmr::detail
