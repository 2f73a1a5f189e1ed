#include "io/local/staging.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include <linux/limits.h>
#include <sys/xattr.h>
#include <algorithm>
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

constexpr const char* kAccessAcl = "system.posix_acl_access";
constexpr const char* kDefaultAcl = "system.posix_acl_default";

// Other attributes, such as a capability or a signature, apply only to the old content.
bool is_passed_on(std::string_view attribute) {
  return attribute.starts_with("system.") || attribute.starts_with("user.") ||
         attribute == "security.selinux";
}

struct CopiedAcls {
  bool has_posix_acl = false;
  bool is_complete = true;
};

CopiedAcls copy_attributes(const std::string& original, int staged) {
  // The staging file may have inherited lists from its folder, which the original does not have.
  for (const char* acl : {kAccessAcl, kDefaultAcl}) fremovexattr(staged, acl);
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(0, listxattr(original.c_str(), names.data(), names.size())));
  std::string value(XATTR_SIZE_MAX, '\0');
  CopiedAcls copied;
  for (std::size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    const std::string name = names.c_str() + at;
    if (!is_passed_on(name)) continue;
    const ssize_t size = getxattr(original.c_str(), name.c_str(), value.data(), value.size());
    const bool is_set = size >= 0 && fsetxattr(staged, name.c_str(), value.data(), size, 0) == 0;
    copied.has_posix_acl |= name == kAccessAcl;
    copied.is_complete &= is_set || !name.starts_with("system.");
  }
  return copied;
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

void copy_permissions(const std::string& original, const File& staged) {
  struct stat status{};
  if (stat(original.c_str(), &status) != 0) throw_system_error("cannot write", staged.name());
  // Only root may give a file away, but its owner may choose among their own groups.
  struct stat own{};
  const bool keeps_group = fchown(staged.descriptor(), status.st_uid, status.st_gid) == 0 ||
                           fchown(staged.descriptor(), -1, status.st_gid) == 0 ||
                           (fstat(staged.descriptor(), &own) == 0 && own.st_gid == status.st_gid);
  const CopiedAcls acls = copy_attributes(original, staged.descriptor());

  mode_t mode = status.st_mode & (S_ISDIR(status.st_mode) ? ALLPERMS : ACCESSPERMS);
  if (!acls.is_complete || (!keeps_group && acls.has_posix_acl)) {
    mode &= ~(S_IRWXG | S_IRWXO);
  } else if (!keeps_group) {
    // Users move between the group and the others, so both get only what both had.
    const mode_t common = mode >> 3 & mode & S_IRWXO;
    mode = (mode & ~(S_IRWXG | S_IRWXO)) | common << 3 | common;
  }
  // A file system that has no modes refuses this, and gives every file the same.
  fchmod(staged.descriptor(), mode);
}

}  // namespace hmr::detail
