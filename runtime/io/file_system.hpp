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

#include "base/parallel_for.hpp"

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

// An output folder, as one rank sees it. Its files appear only with the commit, and without that it
// leaves nothing behind. Rank 0 creates it, and the other ranks join it.
class StagedFolder {
 public:
  virtual ~StagedFolder() = default;

  // The token that the other ranks pass to `join_folder`.
  [[nodiscard]] virtual std::string token() const = 0;
  // What the name of each part must have before its extension, to differ from those it replaces.
  [[nodiscard]] virtual std::string part_suffix() const { return {}; }
  // Where a library can write files into it. It is empty unless the folder is local.
  [[nodiscard]] virtual std::string local_path() const { return {}; }

  // Creates a file, whose name may have subfolders. Any thread may call it. The file's `commit`
  // only hands it over to the folder.
  virtual std::unique_ptr<StagedFile> create(const std::string& name) = 0;

  // The steps of the commit. Rank 0 takes the first, then every rank the second, and then rank 0
  // the third.
  virtual void begin_commit() {}
  virtual void commit_files(const ParallelFor& in_parallel) = 0;
  virtual void end_commit() {}
};

struct FolderEntry {
  std::string name;
  std::optional<FileStatus> status{};  // set if the listing tells it, which saves a request
  bool is_plain_file = false;          // known from the listing, even if `status` is not
};

// Every path is given whole, with its scheme.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Empty if nothing is at the path.
  virtual std::optional<FileStatus> status(const std::string& path) = 0;
  // The entries of a folder, in any order.
  virtual std::vector<FolderEntry> list(const std::string& folder) = 0;
  virtual std::shared_ptr<const ReadableFile> open(const std::string& path) = 0;
  // The same for a file that has been listed, which a remote store need not ask about again.
  virtual std::shared_ptr<const ReadableFile> reopen(const std::string& path,
                                                     const FileStatus& /*listed*/) {
    return open(path);
  }
  // Throws now, before any record is computed, if the commit is bound to fail.
  virtual std::unique_ptr<StagedFile> create(const std::string& path) = 0;
  // The same for a folder, which must be absent or empty unless it is to be overwritten. By default
  // both throw.
  virtual std::unique_ptr<StagedFolder> create_folder(const std::string& path, bool overwrites);
  virtual std::unique_ptr<StagedFolder> join_folder(const std::string& path,
                                                    const std::string& token);

  // The path that an output will have, with links followed and no slash at its end.
  virtual std::string resolve(const std::string& path);
};

// Throws if the path has a scheme that no file system serves.
FileSystem& file_system_of(const std::string& path);
bool is_local(const std::string& path);

// Throws for a URL with a user or a password in it, before a plan or a message can show those.
void refuse_credentials(const std::string& path);

[[noreturn]] void throw_changed(const std::string& name);

// Adds a row to the table of file systems. No other thread may be using HMR meanwhile.
void register_file_system(const std::string& scheme, std::shared_ptr<FileSystem> file_system);

// Empty if nothing is at the path, or if it cannot be examined.
std::optional<FileStatus> try_status(const std::string& path);

// Whether the path is a pipe, a device or one of this process's descriptors, such as "-". A stream
// can be read or written only once, from front to back, and cannot be replaced.
bool is_stream(const std::string& path);

}  // namespace hmr::detail
