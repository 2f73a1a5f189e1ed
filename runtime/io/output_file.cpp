#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <iostream>

#include "base/fault.hpp"
#include "io/staging.hpp"
#include "io/permissions.hpp"

namespace hmr::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCannotWrite = "cannot write";

std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

OutputFile::OutputFile(const std::string& path, mode_t permissions)
    : permissions_(permissions),
      compression_(compression_of_output(path)),
      name_(path == "-" ? "standard output" : path) {
  if (path.empty()) throw Error("the name of the output is empty");
  int descriptor = -1;
  const bool is_standard_output = path == "-" || path == "/dev/stdout";
  if (is_standard_output) {
    // What the program has printed so far comes first.
    std::cout.flush();
    std::fflush(stdout);
    descriptor = dup(STDOUT_FILENO);
  } else {
    descriptor = open_target();
  }
  file_ = std::make_unique<File>(descriptor, name_, kCannotWrite);
  if (is_standard_output) file_->treat_as_standard_output();
  try {
    if (replaces_file_) copy_permissions(target_, *file_);
  } catch (const Error&) {
    if (!draft_.empty()) unlink(draft_.c_str());
    throw;
  }
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

int OutputFile::open_target() {
  struct stat existing{};
  const bool exists = stat(name_.c_str(), &existing) == 0;
  if (!exists && errno != ENOENT) return -1;
  const bool is_descriptor = name_ == "/dev/stderr" || name_.starts_with("/dev/fd/");
  if (exists && (!S_ISREG(existing.st_mode) || is_descriptor)) {
    return open(name_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  }
  if (name_.ends_with('/')) {
    errno = EISDIR;
    return -1;
  }
  target_ = final_path_of(name_);
  check_can_replace(target_, name_);
  replaces_file_ = exists;
  // Nobody else may open it before it has the permissions of the old one.
  return open_draft(exists ? S_IRUSR | S_IWUSR : permissions_);
}

// A draft with no name vanishes however the process ends, but not every file system has those.
int OutputFile::open_draft(mode_t permissions) {
  const int nameless =
      open(fs::path(target_).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
  if (nameless >= 0 && access(path_of(nameless).c_str(), F_OK) == 0) return nameless;
  if (nameless >= 0) close(nameless);
  const std::string name = staging_path_for(target_);
  temp_path_.emplace(name);
  const int named = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions);
  if (named >= 0) draft_ = name;
  return named;
}

SharedStagingFile OutputFile::share(bool with_other_hosts) const {
  if (!draft_.empty()) return {draft_};
  struct stat status{};
  if (target_.empty() || with_other_hosts || fstat(file_->descriptor(), &status) != 0) return {};
  return {fmt::format("/proc/{}/fd/{}", getpid(), file_->descriptor()), status.st_dev,
          status.st_ino};
}

std::unique_ptr<File> open_shared_staging_file(const SharedStagingFile& draft, const std::string& name) {
  struct stat status{};
  if (stat(draft.path.c_str(), &status) != 0) return nullptr;
  // In another container, the same number is another process.
  if (draft.inode != 0 && (status.st_dev != draft.device || status.st_ino != draft.inode)) {
    return nullptr;
  }
  const int descriptor = open(draft.path.c_str(), O_WRONLY | O_CLOEXEC);
  return descriptor < 0 ? nullptr : std::make_unique<File>(descriptor, name, kCannotWrite);
}

void OutputFile::write(std::string_view bytes) const {
  if (compression_ == Compression::kNone) return file_->write(bytes);
  file_->write(compressed(compression_, bytes).text());
}

void OutputFile::commit() {
  if (target_.empty()) return commit_without_sync();
  if (file_->size() == 0) write({});  // a compressed file must have a member
  file_->sync();
  commit_without_sync();
  sync_path(fs::path(target_).parent_path(), name_);
}

void OutputFile::commit_without_sync() {
  if (target_.empty()) return file_->close();
  if (draft_.empty()) {
    const std::string name = staging_path_for(target_);
    temp_path_.emplace(name);
    if (linkat(AT_FDCWD, path_of(file_->descriptor()).c_str(), AT_FDCWD, name.c_str(),
               AT_SYMLINK_FOLLOW) != 0) {
      throw_system_error(kCannotWrite, name_);
    }
    draft_ = name;
  }
  file_->close();
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) throw_system_error(kCannotWrite, name_);
  draft_.clear();
}

}  // namespace hmr::detail
