#include "io/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <utility>

#include <hmr/abi/kernel.hpp>

#include "base/buffer.hpp"
#include "base/checksum.hpp"
#include "base/fault.hpp"
#include "base/settings.hpp"
#include "io/file.hpp"
#include "io/path_pattern.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

FileStatus status_of_input(const std::string& path) {
  if (const std::optional<FileStatus> status = file_system_of(path).status(path)) return *status;
  errno = ENOENT;
  throw_system_error("cannot read", path);
}

// A file that must keep its version. A write sets a file's times before it changes the bytes, so a
// check after each read is enough.
class UnchangedFile final : public ReadableFile {
 public:
  UnchangedFile(const std::string& path, const FileStatus& listed)
      : path_(path), file_(file_system_of(path).reopen(path, listed)), status_(file_->status()) {}

  void read_at(std::uint64_t offset, void* out, std::size_t size) const override {
    file_->read_at(offset, out, size);
    if (file_->status().version != status_.version) throw_changed(path_);
  }
  [[nodiscard]] FileStatus status() const override { return status_; }

 private:
  std::string path_;
  std::shared_ptr<const ReadableFile> file_;
  FileStatus status_;
};

// A file's times come from a clock that ticks every few milliseconds, so a write in the same tick
// as the last one would leave them as they are.
void wait_for_tick_after(std::int64_t changed) {
  constexpr std::int64_t kLongestTick = 10'000'000;  // a later time is from another host's clock
  for (timespec now{}; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0;) {
    const std::int64_t time = nanoseconds_of(now);
    if (changed < time || changed > time + kLongestTick) return;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

// Copies a stream to a temporary file, so that it can be split and read more than once.
InputFile copy_of_stream(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const File stream(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC),
                    name, "cannot read");
  // What an earlier attempt has left unread would be taken for the whole input.
  if (const std::string_view attempt = variable_text("HMR_ATTEMPT");
      !attempt.empty() && attempt != "1" && !name.starts_with("/proc/") &&
      !name.starts_with("/sys/") && name != "/dev/null") {
    throw Error(name + " was used up by an earlier run of hmr-retry: give a file");
  }
  const std::string folder = temporary_folder();
  std::shared_ptr<const File> copy;
  const Buffer chunk(std::size_t{256} << 10);
  while (const std::size_t count = stream.read(chunk.data(), chunk.size())) {
    if (!copy) copy = make_nameless_file(folder, fmt::format("the copy of {} in {}", name, folder));
    copy->write(chunk.text().substr(0, count));
  }
  return {.name = name, .size = copy ? copy->size() : 0, .holder = 0, .copy = copy};
}

// Returns whether any file has another version here than on the rank that examined it. To limit
// requests to a shared file system, only the first file of each folder is checked if its version is
// the same.
bool take_own_versions(int rank, const std::vector<InputFile*>& files) {
  bool differs = false;
  std::optional<std::tuple<int, std::uint64_t, std::string_view>> shared_folder;
  for (InputFile* file : files) {
    if (file->is_copied()) continue;
    file->is_version_local = true;
    if (file->examiner == rank) continue;
    const std::tuple folder(file->examiner, file->device,
                            std::string_view(file->name).substr(0, file->name.rfind('/') + 1));
    // A file that is missing here is an error only if it is read here.
    if (const auto status = folder != shared_folder ? try_status(file->name) : std::nullopt) {
      const FileVersion own = status->version;
      if (own == file->version) shared_folder = folder;
      differs |= own != file->version;
      file->version = own;
    }
  }
  return differs;
}

// Lists the files of one path that the user has given.
class Listing {
 public:
  Listing(const std::string& path, const PathFilter& admits, std::vector<InputFile>& files)
      : given_bytes_(is_pattern(path) ? path.rfind('/', path.find_first_of("*?[{")) + 1
                                      : path.size()),
        admits_(admits),
        files_(files) {}

  void add(const FolderEntry& entry) {
    const std::string& path = entry.name;
    const bool is_known_file =
        entry.is_plain_file && !path.starts_with("/proc/") && !path.starts_with("/sys/");
    const FileStatus status = is_known_file  ? FileStatus()
                              : entry.status ? *entry.status
                                             : status_of_input(path);
    const bool is_folder = status.kind == FileStatus::kFolder;
    if (!is_known_file && is_local(path) && !is_folder && is_stream(path))
      return files_.push_back(copy_of_stream(path));
    if (admits_ && !admits_(is_folder ? path + "/" : path, given_bytes_)) {
      has_left_out_ = true;
    } else if (is_folder) {
      add_folder(path, status);
    } else {
      files_.push_back({.name = path,
                        .size = status.size,
                        .device = status.device,
                        .version = status.version,
                        .given_bytes = given_bytes_});
    }
  }

  [[nodiscard]] bool has_left_out() const { return has_left_out_; }

 private:
  void add_folder(const std::string& path, const FileStatus& status) {
    if (std::ranges::find(ancestors_, status.id(), &FileStatus::id) != ancestors_.end()) {
      throw Error(fmt::format("cannot read {}: it links to a folder that holds it", path));
    }
    ancestors_.push_back(status);
    for (const FolderEntry& entry : folder_entries(path)) add(entry);
    ancestors_.pop_back();
  }

  std::size_t given_bytes_;
  const PathFilter& admits_;
  std::vector<InputFile>& files_;
  std::vector<FileStatus> ancestors_;  // by which a cycle of links is noticed
  bool has_left_out_ = false;
};

}  // namespace

// Opening the file shows that it can be read, and makes NFS refresh its attributes.
void InputFile::examine() {
  if (is_copied() || is_version_local) return;
  const FileStatus status =
      UnchangedFile(name, {FileStatus::kFile, size, version, device}).status();
  size = status.size;
  device = status.device;
  version = status.version;
  is_version_local = true;
  wait_for_tick_after(version.changed);
}

std::shared_ptr<const ReadableFile> InputFile::open() const {
  if (is_copied()) return copy;
  auto file =
      std::make_shared<UnchangedFile>(name, FileStatus{FileStatus::kFile, size, version, device});
  if (is_version_local && file->status().version != version) throw_changed(name);
  if (const std::uint64_t now = file->status().size; now != size) {
    throw Error(
        fmt::format("{} has {} bytes, but had {} when rank {} listed it: an input must not "
                    "change, and must be the same on every host",
                    name, now, size, examiner));
  }
  return file;
}

void adopt_versions(Channel& channel, const std::vector<InputFile*>& files) {
  const bool differs = take_own_versions(channel.rank(), files);
  if (!holds_on_any_rank(channel, differs)) return;
  // Either some host has its own replica, or the file has changed. Its examiner can tell which.
  on_all_ranks(channel, [&] {
    for (const InputFile* file : files) {
      if (file->examiner == channel.rank()) std::ignore = file->open();
    }
  });
}

std::string InputFile::head(std::size_t bytes) const {
  std::string text(std::min<std::uint64_t>(bytes, size), '\0');
  if (!text.empty()) open()->read_at(0, text.data(), text.size());
  return text;
}

std::string_view InputFile::read(std::uint64_t begin, std::uint64_t end, Buffer& scratch) const {
  end = std::max(begin, std::min(end, size));
  scratch.grow(end - begin + kTextPadding);
  // The copy of an empty stream has no file.
  if (const auto opened = open(); end != begin) opened->read_at(begin, scratch.data(), end - begin);
  return scratch.text().substr(0, end - begin);
}

void InputFile::for_each_chunk(std::uint64_t begin, std::uint64_t end, std::size_t chunk_bytes,
                               const std::function<void(std::string_view)>& visit) const {
  const auto opened = open();
  const Buffer chunk(std::min<std::uint64_t>(end - begin, chunk_bytes));
  for (; begin < end; begin += chunk.size()) {
    const std::size_t count = std::min<std::uint64_t>(chunk.size(), end - begin);
    opened->read_at(begin, chunk.data(), count);
    visit(chunk.text().substr(0, count));
  }
}

std::uint64_t stamp_of(const std::vector<InputFile>& files) {
  constexpr std::uint64_t kChunkBytes = std::uint64_t{1} << 20;
  std::uint64_t stamp = 0;
  for (const InputFile& file : files) {
    stamp = checksum_of(file.size, stamp);
    if (file.is_copied()) {
      file.for_each_chunk(0, file.size, kChunkBytes,
                          [&](std::string_view chunk) { stamp = checksum_of(chunk, stamp); });
      continue;
    }
    const auto [inode, modified, changed] =
        is_local(file.name) ? status_of_input(file.name).version : file.version;
    stamp = checksum_of(fmt::format("{} {} {} {}", file.name, inode, modified, changed), stamp);
  }
  return stamp;
}

std::vector<InputFile> list_input_files(const std::vector<std::string>& paths,
                                        const PathFilter& admits) {
  std::vector<InputFile> files = name_input_files(paths, admits);
  for (InputFile& file : files) file.examine();
  return files;
}

std::vector<InputFile> name_input_files(const std::vector<std::string>& paths,
                                        const PathFilter& admits) {
  std::vector<InputFile> files;
  for (const std::string& path : paths) {
    const std::size_t listed = files.size();
    if (path.empty()) throw Error("the name of an input is empty");
    Listing listing(path, admits, files);
    if (path == "-") {
      files.push_back(copy_of_stream(path));
    } else {
      for (const std::string& match : expand_pattern(path)) listing.add({match});
    }
    // A job that has no rows to write may leave only its success marker.
    if (files.size() == listed && !listing.has_left_out() && !try_status(path + "/_SUCCESS")) {
      throw Error(fmt::format("there are no files in {}", path));
    }
  }
  return files;
}

}  // namespace hmr::detail
