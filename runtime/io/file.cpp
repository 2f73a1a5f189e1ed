#include "io/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "base/fault.hpp"
#include "base/settings.hpp"
#include "base/temp_path.hpp"

namespace hmr::detail {
namespace {

template <class Call>
std::size_t transferred(const Call& call, std::string_view doing, const std::string& name) {
  while (true) {
    const ssize_t count = call();
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw_system_error(doing, name);
  }
}

}  // namespace

std::int64_t nanoseconds_of(const timespec& time) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 +
                                   time.tv_nsec);
}

FileStatus to_status(const struct stat& status) {
  const bool is_file = S_ISREG(status.st_mode) || S_ISLNK(status.st_mode);
  return {is_file                   ? FileStatus::kFile
          : S_ISDIR(status.st_mode) ? FileStatus::kFolder
                                    : FileStatus::kOther,
          static_cast<std::uint64_t>(status.st_size),
          {status.st_ino, nanoseconds_of(status.st_mtim), nanoseconds_of(status.st_ctim)},
          status.st_dev};
}

File::File(int descriptor, std::string name, std::string_view doing)
    : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor < 0) throw_system_error(doing, name_);
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

FileStatus File::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_system_error("cannot read", name_);
  return to_status(status);
}

void File::read_at(std::uint64_t offset, void* out, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const auto call = [&] {
      return pread(descriptor_, static_cast<char*>(out) + done, size - done,
                   static_cast<off_t>(offset + done));
    };
    const std::size_t count = transferred(call, "cannot read", name_);
    if (count == 0) throw Error(name_ + " became shorter while it was being read");
    done += count;
  }
}

std::size_t File::read(void* out, std::size_t size) const {
  return transferred([&] { return ::read(descriptor_, out, size); }, "cannot read", name_);
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto call = [&] {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count < 0 && errno == EPIPE && is_standard_output_) end_for_closed_pipe();
      return count;
    };
    bytes.remove_prefix(transferred(call, "cannot write", name_));
  }
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const auto call = [&] {
      return pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                    static_cast<off_t>(offset + done));
    };
    done += transferred(call, "cannot write", name_);
  }
}

void File::write_locked(std::uint64_t offset, std::string_view bytes) const {
  if (bytes.empty()) return;  // a lock of no length would reach to the end
  struct flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_start = static_cast<off_t>(offset);
  lock.l_len = static_cast<off_t>(bytes.size());
  fcntl(descriptor_, F_OFD_SETLKW, &lock);  // a file system that has no locks needs none
  write_at(offset, bytes);
  lock.l_type = F_UNLCK;
  fcntl(descriptor_, F_OFD_SETLK, &lock);
}

void File::sync() const {
  // Some file systems do not support fsync, which is not an error.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_system_error("cannot write", name_);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_system_error("cannot write", name_);
}

std::string temporary_folder() {
  if (const auto chosen = variable_text("TMPDIR"); !chosen.empty()) return std::string(chosen);
  struct statfs system{};
  const bool is_in_memory = statfs("/tmp", &system) == 0 && system.f_type == TMPFS_MAGIC;
  return is_in_memory && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

std::shared_ptr<const File> make_nameless_file(const std::string& folder,
                                               const std::string& description) {
  int descriptor = open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) {  // without O_TMPFILE, the file is created and unlinked at once
    std::string path = folder + "/hmr-XXXXXX";
    descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(path.c_str());
  }
  return std::make_shared<File>(descriptor, description, "cannot write");
}

}  // namespace hmr::detail
