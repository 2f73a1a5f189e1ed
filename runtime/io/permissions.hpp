#pragma once

#include <string>

#include "io/file.hpp"

namespace hmr::detail {

// Gives a draft the owner, group, mode, access control lists and other extended attributes of the
// file or folder that it will replace. Where the process may not set one of them, the draft's mode
// is narrowed, so that nobody gains access.
void copy_permissions(const std::string& original, const File& draft);

}  // namespace hmr::detail
