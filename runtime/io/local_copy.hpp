// A temporary local folder that stands in for a remote one, for a library that takes only local
// paths.
#pragma once

#include <string>

#include "base/temp_path.hpp"
#include "io/file_system.hpp"

namespace hmr::detail {

// It copies the files of one folder, without subfolders.
class LocalCopy {
 public:
  LocalCopy();
  LocalCopy(const LocalCopy&) = delete;
  LocalCopy& operator=(const LocalCopy&) = delete;
  ~LocalCopy();

  // The folder, which does not exist until something makes it.
  [[nodiscard]] std::string path() const { return parent_ + "/copy.bp"; }

  void download(const std::string& folder) const;
  void upload(StagedFolder& folder) const;

 private:
  std::string parent_;  // which only this user can enter
  TempPath temp_path_;
};

}  // namespace hmr::detail
