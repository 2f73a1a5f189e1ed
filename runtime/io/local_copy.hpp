// A temporary local folder that stands in for a remote one, for a library that takes only local
// paths.
#pragma once

#include <string>

#include "base/temp_path.hpp"
#include "io/input_file.hpp"

namespace hmr::detail {

// It has no subfolders.
class LocalCopy {
 public:
  LocalCopy();
  LocalCopy(const LocalCopy&) = delete;
  LocalCopy& operator=(const LocalCopy&) = delete;
  ~LocalCopy();

  // The folder, which does not exist until something makes it.
  [[nodiscard]] std::string path() const { return parent_ + "/copy.bp"; }

  // Copies a folder's files, or one file. Returns the path of the copy.
  [[nodiscard]] std::string download(const std::string& remote) const;
  void upload(StagedFolder& folder) const;

 private:
  std::string parent_;  // which only this user can enter
  TempPath temp_path_;
};

// Copies all the bytes of a file.
void copy_bytes(const InputFile& from, WritableFile& to);

}  // namespace hmr::detail
