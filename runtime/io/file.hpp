#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace hmr::detail {

// An open file descriptor. Every failure is an hmr::Error that names the file.
class File {
 public:
  // Takes `descriptor` over. If it is negative, throws "<doing> <name>: <what errno says>".
  File(int descriptor, std::string name, std::string_view doing);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] struct stat status() const;
  [[nodiscard]] std::uint64_t size() const { return status().st_size; }

  // Exactly `size` bytes. Many threads may call it at once.
  void read_at(std::uint64_t offset, void* out, std::size_t size) const;
  // Up to `size` of the next bytes; none at the end.
  std::size_t read(void* out, std::size_t size) const;
  void write(std::string_view bytes) const;
  // A closed pipe then ends the process quietly: whoever reads it has seen enough.
  void treat_as_standard_output() { is_standard_output_ = true; }
  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }
  // Many threads may call it at once.
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  // The same while other hosts write beside it. NFS keeps them apart only under a lock.
  void write_locked(std::uint64_t offset, std::string_view bytes) const;
  // Returns when the bytes are on the disk.
  void sync() const;
  // Some file systems report a failed write only now.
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
