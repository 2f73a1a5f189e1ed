#include "io/local/local_staged_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <mutex>
#include <set>
#include <vector>

#include <hmr/runtime/error.hpp>

#include "base/fault.hpp"
#include "base/temp_path.hpp"
#include "io/attempt_note.hpp"
#include "io/local/local_file_system.hpp"
#include "io/local/local_staged_file.hpp"
#include "io/local/staging.hpp"

namespace hmr::detail {
namespace {

class PartFile final : public StagedFile {
 public:
  PartFile(const std::string& path, const std::string& name)
      : file_(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kAnyoneMayWrite), name,
              "cannot write") {}

  void write(std::string_view bytes) override { file_.write(bytes); }
  [[nodiscard]] bool is_seekable() const override { return true; }
  void write_at(std::uint64_t offset, std::string_view bytes) override {
    file_.write_at(offset, bytes);
  }
  void commit() override {
    file_.sync();
    file_.close();
  }

 private:
  File file_;
};

std::uint64_t digest_of_listing(const std::filesystem::path& folder,
                                const std::string& prefix = "") {
  std::uint64_t sum = 0;
  for (const std::filesystem::path& entry : entries_of(folder)) {
    const std::string name = prefix + entry.filename().string();
    std::error_code ignored;
    sum += digest_of_entry(name, file_size(entry, ignored));
    if (is_directory(symlink_status(entry, ignored))) sum += digest_of_listing(entry, name + "/");
  }
  return sum;
}

bool is_from_earlier_attempt(const std::filesystem::path& folder) {
  std::ifstream file(folder / kAttemptFile);
  return is_note_of_earlier_attempt({std::istreambuf_iterator(file), {}},
                                    [&] { return digest_of_listing(folder); });
}

// What every rank does in the staging folder.
class LocalFolder : public StagedFolder {
 public:
  LocalFolder(std::string name, std::string staging_path)
      : name_(std::move(name)), staging_path_(std::move(staging_path)), temp_path_(staging_path_) {}

  [[nodiscard]] std::string token() const override { return staging_path_; }
  [[nodiscard]] std::string local_path() const override { return staging_path_; }

  std::unique_ptr<StagedFile> create(const std::string& name) override {
    for (std::size_t end = name.find('/'); end != std::string::npos;
         end = name.find('/', end + 1)) {
      std::string subfolder = staging_path_ + "/" + name.substr(0, end);
      if (mkdir(subfolder.c_str(), ACCESSPERMS) != 0 && errno != EEXIST)
        throw_system_error("cannot write", name_ + name);
      const std::scoped_lock lock(mutex_);
      subfolders_.insert(std::move(subfolder));
    }
    return std::make_unique<PartFile>(staging_path_ + "/" + name, name_ + name);
  }

  void commit_files(const ParallelFor& in_parallel) override {
    const std::vector<std::string> paths(subfolders_.begin(), subfolders_.end());
    in_parallel(paths.size(), [&](std::size_t i) { sync_path(paths[i], name_); });
  }

 protected:
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;  // as the user gave it
  std::string staging_path_;
  TempPath temp_path_;
  std::mutex mutex_;
  std::set<std::string> subfolders_;
};

// On rank 0 it also makes the staging folder, and renames it.
class OwnedLocalFolder final : public LocalFolder {
 public:
  OwnedLocalFolder(const std::string& path, const std::filesystem::path& target, bool overwrites)
      : LocalFolder(path, staging_path_for(target)), target_(target), overwrites_(overwrites) {}
  OwnedLocalFolder(const OwnedLocalFolder&) = delete;
  OwnedLocalFolder& operator=(const OwnedLocalFolder&) = delete;
  ~OwnedLocalFolder() override {
    std::error_code ignored;
    std::filesystem::remove_all(LocalFolder::local_path(), ignored);
  }

  // The permissions come before the parts, which inherit the group and the default access list.
  void make(bool replaces_folder) const {
    const std::string staged = local_path();
    if (mkdir(staged.c_str(), replaces_folder ? S_IRWXU : ACCESSPERMS) != 0)
      throw_system_error("cannot write", name());
    if (replaces_folder)
      copy_permissions(target_,
                       File(open(staged.c_str(), O_RDONLY | O_CLOEXEC), name(), "cannot write"));
  }

  void end_commit() override {
    const std::string staged = local_path();
    if (const std::string note = attempt_note([&] { return digest_of_listing(staged); });
        !note.empty()) {
      PartFile file(staged + "/" + kAttemptFile, name());
      file.write(note);
      file.commit();
    }
    sync_path(staged, name());
    std::error_code ignored;
    if (is_directory(target_, ignored) && (overwrites_ || is_from_earlier_attempt(target_))) {
      swap_with_target(staged);
    } else if (std::rename(staged.c_str(), target_.c_str()) != 0) {
      throw_system_error("cannot write", name());
    }
    sync_path(target_.parent_path(), name());
  }

 private:
  // The old folder ends at the staging path, where it is removed. A file system that cannot
  // exchange two names, such as NFS, has neither folder under the name for a moment, but loses
  // neither.
  void swap_with_target(const std::string& staged) const {
    if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0)
      return;
    const std::string aside = staging_path_for(target_);
    if (std::rename(target_.c_str(), aside.c_str()) != 0)
      throw_system_error("cannot write", name());
    if (std::rename(staged.c_str(), target_.c_str()) != 0) {
      const int cause = errno;
      std::rename(aside.c_str(), target_.c_str());
      errno = cause;
      throw_system_error("cannot write", name());
    }
    std::rename(aside.c_str(), staged.c_str());
  }

  std::filesystem::path target_;
  bool overwrites_;
};

bool holds_working_folder(const std::filesystem::path& folder) {
  std::error_code error;
  for (auto inner = std::filesystem::current_path(error); !equivalent(folder, inner, error);
       inner = inner.parent_path()) {
    if (!inner.has_relative_path()) return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<StagedFolder> create_local_folder(const std::string& path, bool overwrites) {
  const std::filesystem::path target = final_path_of(path);
  std::error_code error;
  const bool exists = std::filesystem::exists(target, error);
  const bool is_folder = is_directory(target, error);
  if (exists &&
      !(is_folder && (overwrites || is_empty(target, error) || is_from_earlier_attempt(target)))) {
    throw Error(fmt::format(
        "cannot write {}: it is there already, and is no empty folder; remove it first{}", path,
        is_folder ? ", or set the option `overwrite`" : ""));
  }
  if (exists && holds_working_folder(target)) {
    throw Error(
        fmt::format("cannot write {}: it is the working folder or holds it, so it cannot be "
                    "replaced; name a new one",
                    path));
  }
  check_can_replace(target, path);
  auto folder = std::make_unique<OwnedLocalFolder>(path, target, overwrites);
  folder->make(exists);
  return folder;
}

std::unique_ptr<StagedFolder> join_local_folder(const std::string& path, const std::string& token) {
  if (access(token.c_str(), W_OK) != 0)
    throw_system_error("all ranks must see a folder of parts, but one cannot write", path);
  return std::make_unique<LocalFolder>(path, token);
}

void move_files_up(const std::string& subfolder, const std::string& name) try {
  const std::filesystem::path inner = subfolder;
  for (const FolderEntry& entry : file_system_of(inner).list(inner)) {
    sync_path(inner / entry.name, name);
    rename(inner / entry.name, inner.parent_path() / entry.name);
  }
  remove(inner);
} catch (const std::filesystem::filesystem_error& error) {
  throw Error(fmt::format("cannot write {}: {}", name, error.code().message()));
}

}  // namespace hmr::detail
