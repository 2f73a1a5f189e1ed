// A folder for hmrc's intermediate files. It is removed unless --keep is given.
#pragma once

#include <filesystem>
#include <string>

#include "driver/options.hpp"

namespace hmrc {

class ScratchFolder {
 public:
  ScratchFolder();
  // Under a launcher it is the same folder in every build, or a compiler cache would never hit.
  explicit ScratchFolder(const Options& options);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  // Files are named by numbers, since nvcc passes its file names through a shell.
  std::string new_stem() { return path_ / std::to_string(++count_); }

 private:
  std::filesystem::path path_;
  bool is_kept_ = false;
  int count_ = 0;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& text);

}  // namespace hmrc
