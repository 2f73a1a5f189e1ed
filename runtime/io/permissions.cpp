#include "io/permissions.hpp"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

constexpr const char* kAccessAcl = "system.posix_acl_access";
constexpr const char* kDefaultAcl = "system.posix_acl_default";

// The others vouch for the old content, as a capability or a signature does.
bool is_passed_on(std::string_view attribute) {
  return attribute.starts_with("system.") || attribute.starts_with("user.") ||
         attribute == "security.selinux";
}

struct CopiedAcls {
  bool has_posix_acl = false;
  bool is_complete = true;
};

CopiedAcls copy_attributes(const std::string& original, int draft) {
  // The draft may have inherited lists from its folder, which the original does not have.
  for (const char* acl : {kAccessAcl, kDefaultAcl}) fremovexattr(draft, acl);
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(0, listxattr(original.c_str(), names.data(), names.size())));
  std::string value(XATTR_SIZE_MAX, '\0');
  CopiedAcls copied;
  for (std::size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    const std::string name = names.c_str() + at;
    if (!is_passed_on(name)) continue;
    const ssize_t size = getxattr(original.c_str(), name.c_str(), value.data(), value.size());
    const bool is_set = size >= 0 && fsetxattr(draft, name.c_str(), value.data(), size, 0) == 0;
    copied.has_posix_acl |= name == kAccessAcl;
    copied.is_complete &= is_set || !name.starts_with("system.");
  }
  return copied;
}

}  // namespace

void copy_permissions(const std::string& original, const File& draft) {
  struct stat status{};
  if (stat(original.c_str(), &status) != 0) throw_system_error("cannot write", draft.name());
  // Only root may give a file away, but its owner may choose among their own groups.
  const bool keeps_group = fchown(draft.descriptor(), status.st_uid, status.st_gid) == 0 ||
                           fchown(draft.descriptor(), -1, status.st_gid) == 0 ||
                           draft.status().st_gid == status.st_gid;
  const CopiedAcls acls = copy_attributes(original, draft.descriptor());

  mode_t mode = status.st_mode & (S_ISDIR(status.st_mode) ? ALLPERMS : ACCESSPERMS);
  if (!acls.is_complete || (!keeps_group && acls.has_posix_acl)) {
    mode &= ~(S_IRWXG | S_IRWXO);
  } else if (!keeps_group) {
    // Users move between the group and the others, so both get only what both had.
    const mode_t common = mode >> 3 & mode & S_IRWXO;
    mode = (mode & ~(S_IRWXG | S_IRWXO)) | common << 3 | common;
  }
  // A file system that has no modes refuses this, and gives every file the same.
  fchmod(draft.descriptor(), mode);
}

}  // namespace hmr::detail
