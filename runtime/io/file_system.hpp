// The interface through which HMR lists, reads and writes a job's files. The scheme of a URL
// chooses the file system, and a path without one is local. Any thread may call a file system.
// Failures are hmr::Errors that name the path.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace hmr::detail {

// It changes when the file is written, even if its modification time is then put back, and when
// another file takes its name.
struct FileVersion {
  std::uint64_t inode = 0;    // any number that no other file of the device has
  std::int64_t modified = 0;  // both times are in nanoseconds
  std::int64_t changed = 0;

  bool operator==(const FileVersion&) const = default;
};

struct FileStatus {
  // kOther is a pipe, a device, or a file of the kernel's whose size is not known.
  enum Kind : std::uint8_t { kFile, kFolder, kOther };

  Kind kind = kFile;
  std::uint64_t size = 0;
  FileVersion version{};
  std::uint64_t device = 0;

  // Two paths lead to the same file if these are equal.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> id() const {
    return {device, version.inode};
  }
};

// An open input. Many threads may read it at once.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;
  // Reads exactly `size` bytes, or throws.
  virtual void read_at(std::uint64_t offset, void* out, std::size_t size) const = 0;
  // The file's size and version now. HMR asks after every read, to notice a change.
  [[nodiscard]] virtual FileStatus status() const = 0;
};

// An open output, as a format's writer sees it.
class WritableFile {
 public:
  virtual ~WritableFile() = default;
  virtual void write(std::string_view bytes) = 0;
  // Whether `write_at` can replace bytes, counted from the first that was written.
  [[nodiscard]] virtual bool is_seekable() const { return false; }
  virtual void write_at(std::uint64_t offset, std::string_view bytes);
  [[nodiscard]] virtual bool is_standard_output() const { return false; }
};

// How other ranks find a local staging file, to write their own ranges of it.
struct SharedStagingFile {
  std::string path;          // empty if the file cannot be shared
  std::uint64_t device = 0;  // both are zero if the path alone identifies the file
  std::uint64_t inode = 0;

  auto fields() { return std::tie(path, device, inode); }
};

// An output that appears under its path only on `commit`. Without that it leaves nothing behind.
class StagedFile : public WritableFile {
 public:
  virtual void commit() = 0;
  // If the file cannot be shared, rank 0 writes all of it.
  [[nodiscard]] virtual SharedStagingFile share(bool /*with_other_hosts*/) const { return {}; }
};

// Every path is given whole, with its scheme.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Empty if nothing is at the path.
  virtual std::optional<FileStatus> status(const std::string& path) = 0;
  // The names in a folder, in any order.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
  virtual std::shared_ptr<const ReadableFile> open(const std::string& path) = 0;
  // Throws now, before any record is computed, if the commit is bound to fail.
  virtual std::unique_ptr<StagedFile> create(const std::string& path) = 0;

  // The path that an output will have, with links followed and no slash at its end.
  virtual std::string resolve(const std::string& path);
  // The path as the operating system knows it, which a folder of parts and ADIOS2 need. By default
  // it throws.
  virtual std::string local_path(const std::string& path);
};

// Throws if the path has a scheme that no file system serves.
FileSystem& file_system_of(const std::string& path);
// Adds a row to the table of file systems. No other thread may be using HMR meanwhile.
void register_file_system(const std::string& scheme, std::shared_ptr<FileSystem> file_system);

// Empty if nothing is at the path, or if it cannot be examined.
std::optional<FileStatus> try_status(const std::string& path);

// Whether the path is a pipe, a device or one of this process's descriptors, such as "-". A stream
// can be read or written only once, from front to back, and cannot be replaced.
bool is_stream(const std::string& path);

}  // namespace hmr::detail
