// Output on S3 that is complete or absent. Each file is a multipart upload, which nobody sees until
// it is completed, and so a job that fails only has to abort its uploads.
#pragma once

#include <memory>
#include <string>

#include "io/file_system.hpp"

namespace hmr::detail {

std::unique_ptr<StagedFile> create_s3_file(const std::string& url);

// The commit of a folder writes a marker, completes the uploads, removes the older objects, and
// then removes the marker. New names differ from the older ones, so a commit that fails while it
// completes uploads is undone.
std::unique_ptr<StagedFolder> create_s3_folder(const std::string& url, bool overwrites);
std::unique_ptr<StagedFolder> join_s3_folder(const std::string& url, const std::string& token);

}  // namespace hmr::detail
