#include "io/local/local_staged_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <iostream>

#include "base/fault.hpp"
#include "io/local/staging.hpp"

namespace hmr::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCannotWrite = "cannot write";

std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

LocalStagedFile::LocalStagedFile(const std::string& path, mode_t permissions)
    : name_(path == "-" ? "standard output" : path) {
  if (path.empty()) throw Error("the name of the output is empty");
  int descriptor = -1;
  const bool is_standard_output = path == "-" || path == "/dev/stdout";
  if (is_standard_output) {
    // What the program has printed so far comes first.
    std::cout.flush();
    std::fflush(stdout);
    descriptor = dup(STDOUT_FILENO);
  } else {
    descriptor = open_target(permissions);
  }
  file_ = std::make_unique<File>(descriptor, name_, kCannotWrite);
  if (is_standard_output) file_->treat_as_standard_output();
  is_seekable_ = lseek(descriptor, 0, SEEK_CUR) == 0;
  try {
    if (replaces_file_) copy_permissions(target_, *file_);
  } catch (const Error&) {
    if (!staging_path_.empty()) unlink(staging_path_.c_str());
    throw;
  }
}

LocalStagedFile::~LocalStagedFile() {
  if (!staging_path_.empty()) unlink(staging_path_.c_str());
}

int LocalStagedFile::open_target(mode_t permissions) {
  struct stat existing{};
  const bool exists = stat(name_.c_str(), &existing) == 0;
  if (!exists && errno != ENOENT) return -1;
  if (exists && (S_ISDIR(existing.st_mode) || is_stream(name_))) {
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
  return open_staging_file(exists ? S_IRUSR | S_IWUSR : permissions);
}

// A staging file with no name vanishes however the process ends, but not every file system has
// those.
int LocalStagedFile::open_staging_file(mode_t permissions) {
  const int nameless =
      open(fs::path(target_).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
  if (nameless >= 0 && access(path_of(nameless).c_str(), F_OK) == 0) return nameless;
  if (nameless >= 0) close(nameless);
  const std::string name = staging_path_for(target_);
  temp_path_.emplace(name);
  const int named = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions);
  if (named >= 0) staging_path_ = name;
  return named;
}

SharedStagingFile LocalStagedFile::share(bool with_other_hosts) const {
  if (!staging_path_.empty()) return {staging_path_};
  struct stat status{};
  if (target_.empty() || with_other_hosts || fstat(file_->descriptor(), &status) != 0) return {};
  return {fmt::format("/proc/{}/fd/{}", getpid(), file_->descriptor()), status.st_dev,
          status.st_ino};
}

std::unique_ptr<File> open_shared_staging_file(const SharedStagingFile& shared,
                                               const std::string& name) {
  struct stat status{};
  if (stat(shared.path.c_str(), &status) != 0) return nullptr;
  // In another container, the same number is another process.
  if (shared.inode != 0 && (status.st_dev != shared.device || status.st_ino != shared.inode)) {
    return nullptr;
  }
  const int descriptor = open(shared.path.c_str(), O_WRONLY | O_CLOEXEC);
  return descriptor < 0 ? nullptr : std::make_unique<File>(descriptor, name, kCannotWrite);
}

void LocalStagedFile::commit() {
  if (target_.empty()) return commit_without_sync();
  file_->sync();
  commit_without_sync();
  sync_path(fs::path(target_).parent_path(), name_);
}

void LocalStagedFile::commit_without_sync() {
  if (target_.empty()) return file_->close();
  if (staging_path_.empty()) {
    const std::string name = staging_path_for(target_);
    temp_path_.emplace(name);
    if (linkat(AT_FDCWD, path_of(file_->descriptor()).c_str(), AT_FDCWD, name.c_str(),
               AT_SYMLINK_FOLLOW) != 0) {
      throw_system_error(kCannotWrite, name_);
    }
    staging_path_ = name;
  }
  file_->close();
  if (std::rename(staging_path_.c_str(), target_.c_str()) != 0)
    throw_system_error(kCannotWrite, name_);
  staging_path_.clear();
}

}  // namespace hmr::detail
