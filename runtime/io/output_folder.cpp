#include "io/output_folder.hpp"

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
#include "io/staging.hpp"
#include "io/output_file.hpp"
#include "io/permissions.hpp"

namespace hmr::detail {
namespace {

// It has a digest of the folder's listing, and then a line "attempt identity" for each way in which
// the job may be started again. Readers pass over it, since its name starts with a dot.
constexpr const char* kAttemptFile = ".hmr-attempt";

// Of the names and sizes. Hosts of a shared file system may disagree on times for a while.
std::uint64_t digest_of_listing(const std::filesystem::path& folder) {
  std::uint64_t sum = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code has_no_size;
    if (name != kAttemptFile) sum += checksum_of(name, entry->file_size(has_no_size));
  }
  return sum;
}

void note_attempt(const std::filesystem::path& folder, const std::string& name) {
  const std::vector<JobAttempt> attempts = job_attempts();
  if (attempts.empty()) return;
  std::string text = fmt::format("{}\n", digest_of_listing(folder));
  for (const auto& [job, number] : attempts) text += fmt::format("{} {}\n", number, job);
  File file(open((folder / kAttemptFile).c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                 OutputFile::kAnyoneMayWrite),
            name, "cannot write");
  file.write(text);
  file.sync();
  file.close();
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

OutputFolder::OutputFolder(const std::string& path) : name_(path), target_(final_path_of(path)) {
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

  const std::string draft = staging_path_for(target_);
  temp_path_.emplace(draft);
  if (mkdir(draft.c_str(), exists ? S_IRWXU : ACCESSPERMS) != 0) {
    throw_system_error("cannot write", path);
  }
  draft_ = draft;
  if (!exists) return;
  // This comes before the parts, which inherit the folder's group and its default access list.
  try {
    copy_permissions(target_,
                     File(open(draft.c_str(), O_RDONLY | O_CLOEXEC), path, "cannot write"));
  } catch (const Error&) {
    std::filesystem::remove(draft, error);
    throw;
  }
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(draft_, ignored);
}

void OutputFolder::move_up(const std::string& subfolder) const try {
  const std::filesystem::path inner = std::filesystem::path(draft_) / subfolder;
  const std::vector<std::filesystem::path> files{std::filesystem::directory_iterator(inner), {}};
  for (const std::filesystem::path& file : files) {
    sync_path(file, name_);
    rename(file, draft_ / file.filename());
  }
  remove(inner);
} catch (const std::filesystem::filesystem_error& error) {
  throw Error(fmt::format("cannot write {}: {}", name_, error.code().message()));
}

void OutputFolder::commit() {
  note_attempt(draft_, name_);
  sync_path(draft_, name_);
  if (is_from_earlier_attempt(target_)) {
    replace_earlier_attempt();
  } else if (std::rename(draft_.c_str(), target_.c_str()) != 0) {
    throw_system_error("cannot write", name_);
  }
  sync_path(target_.parent_path(), name_);
}

// The old folder is renamed before it is emptied, so that no reader sees a part of it.
void OutputFolder::replace_earlier_attempt() {
  const std::string old = staging_path_for(target_);
  const TempPath temp_path(old);
  if (std::rename(target_.c_str(), old.c_str()) != 0) throw_system_error("cannot write", name_);
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) {
    const int cause = errno;
    std::rename(old.c_str(), target_.c_str());
    errno = cause;
    throw_system_error("cannot write", name_);
  }
  std::error_code ignored;
  std::filesystem::remove_all(old, ignored);
}

}  // namespace hmr::detail
