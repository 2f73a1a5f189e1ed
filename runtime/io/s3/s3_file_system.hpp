// The file system of s3://bucket/key. A folder is a prefix that ends with a slash, and exists as
// long as it holds an object. It loads its plugin with the first request.
#pragma once

#include <memory>

#include "io/file_system.hpp"

namespace hmr::detail {

std::shared_ptr<FileSystem> make_s3_file_system();

}  // namespace hmr::detail
