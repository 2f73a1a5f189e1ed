// Files of the operating system, by descriptor.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include "io/file_system.hpp"

namespace hmr::detail {

FileStatus to_status(const struct stat& status);
// The result wraps around for a time that is centuries away.
std::int64_t nanoseconds_of(const timespec& time);

// An open file descriptor. Every failure is an hmr::Error that names the file.
class File final : public ReadableFile {
 public:
  // Takes `descriptor` over. If it is negative, throws "<doing> <name>: <what errno says>".
  File(int descriptor, std::string name, std::string_view doing);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() override;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] FileStatus status() const override;
  [[nodiscard]] std::uint64_t size() const { return status().size; }

  void read_at(std::uint64_t offset, void* out, std::size_t size) const override;
  // Reads up to `size` of the next bytes, and returns their number, which is zero at the end.
  std::size_t read(void* out, std::size_t size) const;
  void write(std::string_view bytes) const;
  // After this, a closed pipe ends the process without a message, as `job | head` expects.
  void treat_as_standard_output() { is_standard_output_ = true; }
  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }
  // Many threads may call it at once.
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  // Locks the range first. NFS needs that while other hosts write to the same file.
  void write_locked(std::uint64_t offset, std::string_view bytes) const;
  // Returns when the bytes are on the disk.
  void sync() const;
  // It may throw, since some file systems report a failed write only on close.
  void close();

 private:
  int descriptor_;
  std::string name_;
  bool is_standard_output_ = false;
};

// $TMPDIR, or else a folder for temporary files that is not in memory.
std::string temporary_folder();

// An empty file in `folder` that no other user can open, and that vanishes however the process
// ends.
std::shared_ptr<const File> make_nameless_file(const std::string& folder,
                                               const std::string& description);

}  // namespace hmr::detail
