#include "io/local/local_file_system.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <cerrno>

#include "base/fault.hpp"
#include "io/file.hpp"
#include "io/local/local_staged_file.hpp"
#include "io/local/local_staged_folder.hpp"
#include "io/local/staging.hpp"

namespace hmr::detail {
namespace {

class LocalFileSystem final : public FileSystem {
 public:
  std::optional<FileStatus> status(const std::string& path) override {
    struct stat found{};
    if (stat(path.c_str(), &found) != 0) {
      if (errno != ENOENT && errno != ENOTDIR) throw_system_error("cannot read", path);
      // A broken link counts as a file, so that a glob reports it and does not skip it.
      if (lstat(path.c_str(), &found) != 0) return std::nullopt;
    }
    FileStatus status = to_status(found);
    const bool is_the_kernels = path.starts_with("/proc/") || path.starts_with("/sys/");
    if (is_the_kernels && S_ISREG(found.st_mode) && found.st_blocks == 0) {
      status.kind = FileStatus::kOther;
    }
    return status;
  }

  // libstdc++'s directory_iterator ends the process if an allocation fails, so it is not used.
  std::vector<FolderEntry> list(const std::string& folder) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
    if (!listing) throw_system_error("cannot read", folder);
    std::vector<FolderEntry> names;
    const dirent* entry = nullptr;
    for (errno = 0; (entry = readdir(listing.get())) != nullptr; errno = 0) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..")
        names.push_back({std::string(name), {}, entry->d_type == DT_REG});
    }
    if (errno != 0) throw_system_error("cannot read", folder);
    return names;
  }

  std::shared_ptr<const ReadableFile> open(const std::string& path) override {
    return std::make_shared<File>(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path, "cannot read");
  }

  std::unique_ptr<StagedFile> create(const std::string& path) override {
    return std::make_unique<LocalStagedFile>(path);
  }

  std::unique_ptr<StagedFolder> create_folder(const std::string& path, bool overwrites) override {
    return create_local_folder(path, overwrites);
  }
  std::unique_ptr<StagedFolder> join_folder(const std::string& path,
                                            const std::string& token) override {
    return join_local_folder(path, token);
  }

  std::string resolve(const std::string& path) override { return final_path_of(path); }
};

}  // namespace

std::shared_ptr<FileSystem> make_local_file_system() { return std::make_shared<LocalFileSystem>(); }

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) try {
  std::vector<std::filesystem::path> entries;
  for (const FolderEntry& entry : LocalFileSystem().list(folder))
    entries.push_back(folder / entry.name);
  return entries;
} catch (const Error&) {
  return {};
}

}  // namespace hmr::detail
