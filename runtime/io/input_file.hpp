// Turns the paths that a user gives into the list of files that a source reads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "io/file_system.hpp"
#include "net/channel.hpp"
#include "sched/partition.hpp"

namespace hmr::detail {

struct InputFile {
  std::string name;
  std::uint64_t size = 0;
  // The copy of a stream, and the content of a compressed file, exist on this one rank only.
  int holder = kAnyNode;
  std::shared_ptr<const ReadableFile> copy{};  // on that rank
  std::uint64_t device = 0;
  FileVersion version{};
  // False on the other ranks until `adopt_versions`, since their host may have its own replica.
  bool is_version_local = false;

  int examiner = 0;  // the rank whose host `size`, `device` and `version` were taken on

  // How much of the name the user has spelt out. Listing a folder or a glob has found the rest.
  std::uint64_t given_bytes = 0;

  bool is_encoded = false;  // it is compressed, archived or not in UTF-8, and has yet to be decoded

  auto fields() {
    return std::tie(name, size, holder, device, version, examiner, given_bytes, is_encoded);
  }

  [[nodiscard]] bool is_copied() const { return holder != kAnyNode; }
  // Takes the size and the version of a file that has only been named. Throws if it cannot be read.
  void examine();
  // Throws if the file has changed since it was listed, and so does every later read.
  [[nodiscard]] std::shared_ptr<const ReadableFile> open() const;
  // The file's first `bytes`, or all of it if it is shorter.
  [[nodiscard]] std::string head(std::size_t bytes) const;
  // Reads the bytes from `begin` up to `end` or to the file's end. kTextPadding more can be read
  // after them.
  std::string_view read(std::uint64_t begin, std::uint64_t end, Buffer& scratch) const;
  // Passes the bytes from `begin` up to `end` to `visit`, `chunk_bytes` at a time.
  void for_each_chunk(std::uint64_t begin, std::uint64_t end, std::size_t chunk_bytes,
                      const std::function<void(std::string_view)>& visit) const;
};

// Collective, on the files that have been examined. Gives each the version that it has on this
// rank's host. Throws if one has changed since it was listed.
void adopt_versions(Channel& channel, const std::vector<InputFile*>& files);

// Whether a file, or a folder if the path ends with a slash, may hold wanted records. The second
// argument is as InputFile::given_bytes.
using PathFilter = std::function<bool(const std::string& path, std::size_t given_bytes)>;

// For rank 0. The paths keep their order, and the files of a folder or a glob are in bytewise
// order. A folder is read with its subfolders, without the names that `folder_entries` hides.
std::vector<InputFile> list_input_files(const std::vector<std::string>& paths,
                                        const PathFilter& admits = {});
// The same without opening the files, so that this can be spread over the ranks. Each that is not
// copied must then be examined.
std::vector<InputFile> name_input_files(const std::vector<std::string>& paths,
                                        const PathFilter& admits);

// All the bytes of one small file.
inline std::string read_whole_file(const std::string& path) {
  return list_input_files({path}).front().head(SIZE_MAX);
}

struct DecodeOptions {
  std::string encoding{};  // of text that has no byte-order mark, as iconv names it
  // Binary records may start with any bytes, so they are decompressed only if their name agrees.
  bool is_text = true;
  bool is_enabled = true;  // false for a format that has its own compression
};

// A reader's paths. Each action lists them again, unless a stream is among them.
struct InputPaths {
  std::vector<std::string> paths;
  DecodeOptions decoding{};
  std::string bad_row_log{};      // the path to which the reader sets bad rows aside
  std::vector<InputFile> kept{};  // the first listing, on rank 0, if it has used up a stream

  std::vector<InputFile> list() {
    std::vector<InputFile> files = names({});
    for (InputFile& file : files) file.examine();
    return files;
  }

  std::vector<InputFile> names(const PathFilter& admits) {
    if (!kept.empty()) return kept;
    // A listing that is kept must serve every later action.
    const bool may_be_kept = admits && std::ranges::any_of(paths, [](const std::string& path) {
                               return is_local(path) && is_stream(path);
                             });
    std::vector<InputFile> files = name_input_files(paths, may_be_kept ? PathFilter() : admits);
    if (std::ranges::none_of(files, &InputFile::is_copied)) return files;
    for (InputFile& file : files) file.examine();
    kept = files;
    return files;
  }
};

// A digest that changes if a file is added, removed, replaced or written. A stream's covers its
// content. Checkpoints store it.
std::uint64_t stamp_of(const std::vector<InputFile>& files);

}  // namespace hmr::detail
