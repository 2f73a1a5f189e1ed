#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace hmr::detail {

// What changes when a file is written, even if its modification time is then put back, or when
// another file takes its name.
struct FileVersion {
  std::uint64_t inode = 0;
  std::int64_t modified = 0;  // both times are in nanoseconds
  std::int64_t changed = 0;

  static FileVersion of(const struct stat& status) {
    return {status.st_ino, nanoseconds_of(status.st_mtim), nanoseconds_of(status.st_ctim)};
  }

  // It wraps for a time that is centuries away.
  static std::int64_t nanoseconds_of(const timespec& time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 +
                                     time.tv_nsec);
  }

  bool operator==(const FileVersion&) const = default;
};

}  // namespace hmr::detail
