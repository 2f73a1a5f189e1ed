#include "io/staging.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "base/fault.hpp"
#include "base/random_word.hpp"
#include "io/file.hpp"

namespace hmr::detail {
namespace {

// A bind mount has the device of its source, so only this id tells it. It is empty without /proc.
std::string mount_id_of(const std::filesystem::path& path, const std::string& name) {
  const File file(open(path.c_str(), O_PATH | O_CLOEXEC), name, "cannot write");
  std::ifstream info(fmt::format("/proc/self/fdinfo/{}", file.descriptor()));
  std::string line;
  while (std::getline(info, line) && !line.starts_with("mnt_id:")) line.clear();
  return line;
}

}  // namespace

std::filesystem::path final_path_of(const std::string& path) {
  constexpr int kMostLinks = 40;  // as many as Linux follows
  if (path.empty()) throw Error("the name of the output is empty");
  std::error_code error;
  std::filesystem::path target = std::filesystem::absolute(path, error);
  for (int links = 0; !error && links <= kMostLinks; ++links) {
    while (target.has_relative_path() && (!target.has_filename() || target.filename() == ".")) {
      target = target.parent_path();
    }
    if (std::error_code ignored; !is_symlink(target, ignored)) return target;
    target = target.parent_path() / read_symlink(target, error);
  }
  errno = error ? error.value() : ELOOP;
  throw_system_error("cannot write", path);
}

std::string staging_path_for(const std::filesystem::path& target) {
  return target.parent_path() / fmt::format(".hmr-{:016x}", random_word());
}

void check_can_replace(const std::filesystem::path& target, const std::string& name) {
  const auto refuse = [&](const char* why) {
    throw Error(fmt::format("cannot write {}: {}", name, why));
  };
  const auto look_at = [&](const std::filesystem::path& path, struct statx& status) {
    return statx(AT_FDCWD, path.c_str(), 0, STATX_MODE | STATX_UID, &status) == 0;
  };
  struct statx folder{};
  struct statx old{};
  if (!look_at(target.parent_path(), folder)) throw_system_error("cannot write", name);
  if ((folder.stx_attributes & STATX_ATTR_APPEND) != 0) refuse("its folder is append-only");
  if (!look_at(target, old)) {
    if (errno != ENOENT) throw_system_error("cannot write", name);
    return;
  }
  if (mount_id_of(target, name) != mount_id_of(target.parent_path(), name)) {
    refuse(S_ISDIR(old.stx_mode)
               ? "it is a mount point, which cannot be replaced; name a new folder inside it"
               : "it is a mount point, which cannot be replaced; mount its folder instead");
  }
  if (access(target.c_str(), W_OK) != 0) {
    throw_system_error("cannot write", name);
  }
  if ((old.stx_attributes & STATX_ATTR_APPEND) != 0) refuse("it is append-only");
  const uid_t self = geteuid();
  if ((folder.stx_mode & S_ISVTX) != 0 && self != 0 && self != old.stx_uid &&
      self != folder.stx_uid) {
    refuse("it belongs to another user, and its folder has the sticky bit");
  }
}

void sync_path(const std::filesystem::path& path, const std::string& name) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // A folder that may be written but not listed cannot be opened, and so cannot be synced.
  if (descriptor >= 0 || errno != EACCES) File(descriptor, name, "cannot write").sync();
}

}  // namespace hmr::detail
