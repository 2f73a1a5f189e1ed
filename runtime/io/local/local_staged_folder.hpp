// A local output folder that is complete or absent. A folder may hold anything, so this replaces
// only an empty one, or one that an earlier attempt of the same job wrote and that has not changed
// since. Only rank 0 makes one.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "base/temp_path.hpp"
#include "io/local/local_staged_file.hpp"

namespace hmr::detail {

class OutputFolder {
 public:
  // Throws if the commit is bound to fail.
  explicit OutputFolder(const std::string& path);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  [[nodiscard]] const std::string& staging_path() const { return staging_path_; }
  // Every file in the staging folder must have been synced.
  void commit();
  // Syncs the files that a library has written in a subfolder, and moves them to the staging
  // folder.
  void move_up(const std::string& subfolder) const;

 private:
  void replace_earlier_attempt();

  std::string name_;  // as the user gave it
  std::filesystem::path target_;
  std::string staging_path_;
  std::optional<TempPath> temp_path_;
};

// Creates a file in a staging folder, from any rank. Its commit syncs it. `name` is for messages.
std::unique_ptr<StagedFile> create_part(const std::string& path, const std::string& name);

}  // namespace hmr::detail
