#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "base/temp_path.hpp"
#include "io/compression.hpp"
#include "io/file.hpp"

namespace hmr::detail {

struct SharedStagingFile {
  std::string path;          // empty if it cannot be shared
  std::uint64_t device = 0;  // both are zero if the path alone identifies it
  std::uint64_t inode = 0;

  auto fields() { return std::tie(path, device, inode); }
};

// Null if this process does not see it. `name` is for errors.
std::unique_ptr<File> open_shared_staging_file(const SharedStagingFile& draft, const std::string& name);

// A file that is complete or absent: it is written out of sight, and takes its name only on
// `commit`. A file that it replaces passes on its permissions. Standard output ("-"), a pipe or a
// device is written directly.
class OutputFile {
 public:
  static constexpr mode_t kAnyoneMayWrite = 0666;

  // A new file gets `permissions`, less the umask. Throws if it will not be able to take its name.
  explicit OutputFile(const std::string& path, mode_t permissions = kAnyoneMayWrite);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Compresses the bytes if the name ends with .gz or .zst, which `file()` leaves to its caller.
  void write(std::string_view bytes) const;
  [[nodiscard]] const File& file() const { return *file_; }
  // For other processes, with `open_shared_staging_file`. One that has no name is only for this host.
  [[nodiscard]] SharedStagingFile share(bool with_other_hosts) const;
  // Syncs the file, gives it its name, and syncs its folder.
  void commit();
  // For a file that is of no use after a crash, or whose writer syncs it. Unlike `commit`, it
  // cannot throw once the file has its name.
  void commit_without_sync();

 private:
  int open_target();
  int open_draft(mode_t permissions);

  mode_t permissions_;
  Compression compression_;
  bool replaces_file_ = false;
  std::string name_;    // as the user gave it
  std::string target_;  // what the draft will replace; empty if there is no draft
  std::string draft_;   // empty while the draft has no name
  std::optional<TempPath> temp_path_;
  std::unique_ptr<File> file_;
};

}  // namespace hmr::detail
