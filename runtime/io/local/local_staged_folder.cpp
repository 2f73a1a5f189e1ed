#include "io/local/local_staged_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <vector>

#include "base/checksum.hpp"
#include "base/fault.hpp"
#include "base/job_identity.hpp"
#include "io/local/local_file_system.hpp"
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

// This file has a digest of the folder's listing, and then a line "attempt identity" for each way
// in which the job may be started again. Readers pass over it, since its name starts with a dot.
constexpr const char* kAttemptFile = ".hmr-attempt";

// It covers names and sizes only, since the hosts of a shared file system may disagree on times.
std::uint64_t digest_of_listing(const std::filesystem::path& folder) {
  std::uint64_t sum = 0;
  for (const std::filesystem::path& entry : entries_of(folder)) {
    const std::string name = entry.filename();
    std::error_code has_no_size;
    if (name != kAttemptFile) sum += checksum_of(name, file_size(entry, has_no_size));
  }
  return sum;
}

void note_attempt(const std::filesystem::path& folder, const std::string& name) {
  const std::vector<JobAttempt> attempts = job_attempts();
  if (attempts.empty()) return;
  std::string text = fmt::format("{}\n", digest_of_listing(folder));
  for (const auto& [job, number] : attempts) text += fmt::format("{} {}\n", number, job);
  PartFile file(folder / kAttemptFile, name);
  file.write(text);
  file.commit();
}

bool is_from_earlier_attempt(const std::filesystem::path& folder) {
  std::ifstream file(folder / kAttemptFile);
  if (std::uint64_t digest = 0; !(file >> digest) || digest != digest_of_listing(folder)) {
    return false;
  }
  for (JobAttempt writer; std::getline(file >> writer.number >> std::ws, writer.job);) {
    for (const JobAttempt& own : job_attempts()) {
      if (own.job == writer.job && own.number > writer.number) return true;
    }
  }
  return false;
}

}  // namespace

OutputFolder::OutputFolder(const std::string& path)
    : name_(path), target_(final_path_of(file_system_of(path).local_path(path))) {
  std::error_code error;
  const bool exists = std::filesystem::exists(target_, error);
  if (exists && !(is_directory(target_, error) && is_empty(target_, error)) &&
      !is_from_earlier_attempt(target_)) {
    throw Error(fmt::format(
        "cannot write {}: it is there already, and is no empty folder; remove it first", path));
  }
  if (exists && equivalent(target_, ".", error)) {
    throw Error(fmt::format(
        "cannot write {}: it is the working folder, which cannot be replaced; name a new one",
        path));
  }
  check_can_replace(target_, path);

  const std::string staged = staging_path_for(target_);
  temp_path_.emplace(staged);
  if (mkdir(staged.c_str(), exists ? S_IRWXU : ACCESSPERMS) != 0) {
    throw_system_error("cannot write", path);
  }
  staging_path_ = staged;
  if (!exists) return;
  // This comes before the parts, which inherit the folder's group and its default access list.
  try {
    copy_permissions(target_,
                     File(open(staged.c_str(), O_RDONLY | O_CLOEXEC), path, "cannot write"));
  } catch (const Error&) {
    std::filesystem::remove(staged, error);
    throw;
  }
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(staging_path_, ignored);
}

void OutputFolder::move_up(const std::string& subfolder) const try {
  const std::filesystem::path inner = std::filesystem::path(staging_path_) / subfolder;
  for (const std::string& name : file_system_of(inner).list(inner)) {
    sync_path(inner / name, name_);
    rename(inner / name, inner.parent_path() / name);
  }
  remove(inner);
} catch (const std::filesystem::filesystem_error& error) {
  throw Error(fmt::format("cannot write {}: {}", name_, error.code().message()));
}

void OutputFolder::commit() {
  note_attempt(staging_path_, name_);
  sync_path(staging_path_, name_);
  if (is_from_earlier_attempt(target_)) {
    replace_earlier_attempt();
  } else if (std::rename(staging_path_.c_str(), target_.c_str()) != 0) {
    throw_system_error("cannot write", name_);
  }
  sync_path(target_.parent_path(), name_);
}

// The old folder is renamed before it is emptied, so that no reader sees a part of it.
void OutputFolder::replace_earlier_attempt() {
  const std::string old = staging_path_for(target_);
  const TempPath temp_path(old);
  if (std::rename(target_.c_str(), old.c_str()) != 0) throw_system_error("cannot write", name_);
  if (std::rename(staging_path_.c_str(), target_.c_str()) != 0) {
    const int cause = errno;
    std::rename(old.c_str(), target_.c_str());
    errno = cause;
    throw_system_error("cannot write", name_);
  }
  std::error_code ignored;
  std::filesystem::remove_all(old, ignored);
}

std::unique_ptr<StagedFile> create_part(const std::string& path, const std::string& name) {
  return std::make_unique<PartFile>(path, name);
}

}  // namespace hmr::detail
