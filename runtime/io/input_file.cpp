#include "io/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <thread>
#include <utility>

#include "base/buffer.hpp"
#include "base/checksum.hpp"
#include "base/fault.hpp"
#include "io/path_pattern.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kCannotRead = "cannot read";

std::shared_ptr<const File> open_for_reading(const std::string& path) {
  return std::make_shared<File>(open(path.c_str(), O_RDONLY | O_CLOEXEC), path, kCannotRead);
}

std::shared_ptr<const File> make_spool(const std::string& content) {
  const std::string folder = temporary_folder();
  return make_nameless_file(folder, fmt::format("the copy of {} in {}", content, folder));
}

[[noreturn]] void throw_changed(const std::string& name) {
  throw Error(name + " has changed while it was being read: run the job again when it is complete");
}

// A file's times come from a clock that ticks every few milliseconds, so a write in the same tick
// as the last one would leave them as they are.
void wait_for_tick_after(std::int64_t changed) {
  constexpr std::int64_t kLongestTick = 10'000'000;  // a later time is from another host's clock
  for (timespec now{}; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0;) {
    const std::int64_t time = FileVersion::nanoseconds_of(now);
    if (changed < time || changed > time + kLongestTick) return;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

InputFile spooled(const File& stream, const std::string& name) {
  // What is left of it would pass for the whole.
  if (const char* attempt = std::getenv("HMR_ATTEMPT");
      attempt != nullptr && std::string_view(attempt) != "1" && !name.starts_with("/proc/") &&
      !name.starts_with("/sys/") && name != "/dev/null") {
    throw Error(name + " was used up by an earlier run of hmr-retry: give a file");
  }
  InputFile file{.name = name, .holder = 0};
  const Buffer chunk(std::size_t{256} << 10);
  while (const std::size_t count = stream.read(chunk.data(), chunk.size())) {
    if (!file.spool.file) file.spool.file = make_spool(name);
    file.spool.file->write(chunk.text().substr(0, count));
    file.size += count;
  }
  return file;
}

// These mean something else in each process, or do not know their size.
bool is_special(std::string_view path) {
  return path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/") ||
         path.starts_with("/sys/");
}

// Returns whether any differs from rank 0's. So as not to burden a shared file system, the first
// file of a folder stands for the others: if it is the very file that rank 0 has seen, then so are
// they.
bool take_own_versions(const std::vector<InputFile*>& files) {
  bool differs = false;
  std::optional<std::pair<std::uint64_t, std::filesystem::path>> shared_folder;
  for (InputFile* file : files) {
    if (file->is_spooled()) continue;
    const std::pair folder(file->device, std::filesystem::path(file->name).parent_path());
    struct stat status{};
    // A file that is missing here is an error only if it is read here.
    if (folder != shared_folder && stat(file->name.c_str(), &status) == 0) {
      const FileVersion own = FileVersion::of(status);
      if (own == file->version) shared_folder = folder;
      differs |= own != file->version;
      file->version = own;
    }
    file->is_version_local = true;
  }
  return differs;
}

class Lister {
 public:
  void add(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) throw_system_error(kCannotRead, path);
    if (S_ISDIR(status.st_mode)) return add_folder(path, {status.st_dev, status.st_ino});
    const auto file = open_for_reading(path);
    if (!S_ISREG(status.st_mode) || is_special(path)) return files.push_back(spooled(*file, path));
    status = file->status();
    files.push_back({.name = path,
                     .size = static_cast<std::uint64_t>(status.st_size),
                     .device = status.st_dev,
                     .version = FileVersion::of(status),
                     .is_version_local = true});
    wait_for_tick_after(files.back().version.changed);
  }

  std::vector<InputFile> files;

 private:
  using Identity = std::pair<dev_t, ino_t>;

  void add_folder(const std::string& path, Identity identity) {
    if (std::ranges::find(open_folders_, identity) != open_folders_.end()) {
      throw Error(fmt::format("{} {}: it links to a folder that holds it", kCannotRead, path));
    }
    open_folders_.push_back(identity);
    for (const std::string& entry : folder_entries(path)) add(entry);
    open_folders_.pop_back();
  }

  std::vector<Identity> open_folders_;
};

}  // namespace

void OpenedInput::read_at(std::uint64_t offset, void* out, std::size_t size) const {
  if (unpacked) return unpacked->read_at(start + offset, out, size);
  file->read_at(start + offset, out, size);
  check_unchanged();
}

// A write sets the file's times before it changes the bytes.
void OpenedInput::check_unchanged() const {
  if (version && FileVersion::of(file->status()) != *version) throw_changed(file->name());
}

OpenedInput InputFile::open() const {
  if (is_spooled()) return spool;
  auto file = open_for_reading(name);
  const struct stat status = file->status();
  if (is_version_local && FileVersion::of(status) != version) throw_changed(name);
  if (const std::uint64_t now = status.st_size; now != size) {
    throw Error(
        fmt::format("{} has {} bytes, but had {} when rank 0 listed it: an input must not "
                    "change, and must be the same on every host",
                    name, now, size));
  }
  return {.file = file, .version = FileVersion::of(status)};
}

void adopt_versions(Channel& channel, const std::vector<InputFile*>& files) {
  const bool differs = channel.rank() != 0 && take_own_versions(files);
  if (std::ranges::max(all_gather(channel, differs ? 1 : 0)) == 0) return;
  // That rank has a copy of its own, unless the file has changed in the meantime.
  on_root(channel, [&] {
    for (const InputFile* file : files) std::ignore = file->open();
    return Buffers();
  });
}

std::string InputFile::head(std::size_t bytes) const {
  std::string text(std::min<std::uint64_t>(bytes, size), '\0');
  if (!text.empty()) open().read_at(0, text.data(), text.size());
  return text;
}

std::uint64_t stamp_of(const std::vector<InputFile>& files) {
  constexpr std::uint64_t kChunkBytes = std::uint64_t{1} << 20;
  std::uint64_t stamp = 0;
  for (const InputFile& file : files) {
    stamp = checksum_of(file.size, stamp);
    for (std::uint64_t at = 0; file.is_spooled() && at < file.size; at += kChunkBytes) {
      const Buffer chunk(std::min(kChunkBytes, file.size - at));
      file.spool.read_at(at, chunk.data(), chunk.size());
      stamp = checksum_of(chunk.text(), stamp);
    }
    if (file.is_spooled()) continue;
    struct stat status{};
    if (stat(file.name.c_str(), &status) != 0) throw_system_error(kCannotRead, file.name);
    const auto [inode, modified, changed] = FileVersion::of(status);
    stamp = checksum_of(fmt::format("{} {} {} {}", file.name, inode, modified, changed), stamp);
  }
  return stamp;
}

std::vector<InputFile> list_input_files(const std::vector<std::string>& paths) {
  Lister lister;
  for (const std::string& path : paths) {
    const std::size_t listed = lister.files.size();
    if (path.empty()) throw Error("the name of an input is empty");
    if (path == "-") {
      const std::string name = "standard input";
      lister.files.push_back(spooled(File(dup(STDIN_FILENO), name, kCannotRead), name));
    } else if (is_pattern(path)) {
      for (const std::string& match : pattern_matches(path)) lister.add(match);
    } else {
      lister.add(path);
    }
    // A job that has no rows to write may leave only its mark of success.
    if (lister.files.size() == listed && access((path + "/_SUCCESS").c_str(), F_OK) != 0) {
      throw Error(fmt::format("there are no files in {}", path));
    }
  }
  return std::move(lister.files);
}

}  // namespace hmr::detail
