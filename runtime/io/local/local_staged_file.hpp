// A local output that is complete or absent. It is written to a staging file, which `commit`
// renames. It inherits the permissions of a file that it replaces. A stream is written directly.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/temp_path.hpp"
#include "io/file.hpp"

namespace hmr::detail {

inline constexpr mode_t kAnyoneMayWrite = 0666;

class LocalStagedFile final : public StagedFile {
 public:
  // A new file gets `permissions`, less the umask.
  explicit LocalStagedFile(const std::string& path, mode_t permissions = kAnyoneMayWrite);
  LocalStagedFile(const LocalStagedFile&) = delete;
  LocalStagedFile& operator=(const LocalStagedFile&) = delete;
  ~LocalStagedFile() override;

  [[nodiscard]] const File& file() const { return *file_; }
  void write(std::string_view bytes) override { file_->write(bytes); }
  [[nodiscard]] bool is_seekable() const override { return is_seekable_; }
  void write_at(std::uint64_t offset, std::string_view bytes) override {
    file_->write_at(offset, bytes);
  }
  [[nodiscard]] bool is_standard_output() const override { return file_->is_standard_output(); }
  // A staging file that has no name can be shared only within this host.
  [[nodiscard]] SharedStagingFile share(bool with_other_hosts) const override;
  // Syncs the file, renames it, and syncs its folder.
  void commit() override;
  // For a file that is of no use after a crash, or that its writer has synced. Unlike `commit`, it
  // cannot throw after the rename.
  void commit_without_sync();

 private:
  int open_target(mode_t permissions);
  int open_staging_file(mode_t permissions);

  bool replaces_file_ = false;
  bool is_seekable_ = false;
  std::string name_;          // as the user gave it
  std::string target_;        // the final path; empty for a stream
  std::string staging_path_;  // empty while the staging file has no name
  std::optional<TempPath> temp_path_;
  std::unique_ptr<File> file_;
};

// Null if this process cannot see the file. `name` is for messages.
std::unique_ptr<File> open_shared_staging_file(const SharedStagingFile& shared,
                                               const std::string& name);

}  // namespace hmr::detail
