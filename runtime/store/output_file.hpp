#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "store/file.hpp"

namespace hmr::detail {

// A file that is complete or absent: it is written out of sight, and takes its name, replacing any
// file that had it, only on `commit`. Standard output ("-"), a pipe or a device is written
// directly.
class OutputFile {
 public:
  static constexpr mode_t kAnyoneMayWrite = 0666;

  // A new file gets `permissions`, less the umask.
  explicit OutputFile(const std::string& path, mode_t permissions = kAnyoneMayWrite);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes) const { file_->write(bytes); }
  void commit();

 private:
  int open_target();
  int open_draft();

  mode_t permissions_;
  std::string name_;    // as the user gave it
  std::string target_;  // what the draft will replace; empty if there is no draft
  std::string draft_;   // empty while the draft has no name
  std::unique_ptr<File> file_;
};

}  // namespace hmr::detail
