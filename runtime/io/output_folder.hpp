#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/temp_path.hpp"

namespace hmr::detail {

// A folder that is complete or absent, as an OutputFile is. A folder may hold anything, so it
// replaces only an empty one, or one that an earlier attempt of this very job has written and that
// is still as that attempt left it. It is for rank 0.
class OutputFolder {
 public:
  // Throws if it will not be able to take its name.
  explicit OutputFolder(const std::string& path);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  [[nodiscard]] const std::string& draft() const { return draft_; }
  // Whoever has written a file in the draft must have synced it.
  void commit();
  // Takes the files from a subfolder of the draft, in which a library has written them, and syncs
  // them.
  void move_up(const std::string& subfolder) const;

 private:
  void replace_earlier_attempt();

  std::string name_;  // as the user gave it
  std::filesystem::path target_;
  std::string draft_;
  std::optional<TempPath> temp_path_;
};

}  // namespace hmr::detail
