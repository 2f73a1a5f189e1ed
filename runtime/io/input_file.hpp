// From the paths that a user gives to the files that are read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "io/file.hpp"
#include "io/file_version.hpp"
#include "net/channel.hpp"
#include "sched/partition.hpp"

namespace hmr::detail {

// The content of a packed file. Many threads may read it at once.
class UnpackedBytes {
 public:
  virtual ~UnpackedBytes() = default;
  virtual void read_at(std::uint64_t offset, void* out, std::size_t size) const = 0;
};

struct OpenedInput {
  std::shared_ptr<const File> file;  // null if it is unpacked
  std::uint64_t start = 0;           // of the input in the file, or in the unpacked bytes
  std::shared_ptr<const UnpackedBytes> unpacked{};
  std::optional<FileVersion> version{};  // that the file must keep

  // Throws if the file has changed, so all that it returns is of one version.
  void read_at(std::uint64_t offset, void* out, std::size_t size) const;
  // For whoever has read through the descriptor.
  void check_unchanged() const;
};

struct InputFile {
  std::string name;
  std::uint64_t size = 0;
  // Only one rank can read the copy of a pipe, or what it has unpacked. It does so through `spool`.
  int holder = kAnyNode;
  OpenedInput spool{};
  std::uint64_t device = 0;  // on rank 0's host
  FileVersion version{};
  // False on the other ranks until `adopt_versions`, since their host may have a copy of its own.
  bool is_version_local = false;

  auto fields() { return std::tie(name, size, holder, device, version); }

  [[nodiscard]] bool is_spooled() const { return holder != kAnyNode; }
  // Throws if the file is not as it was listed.
  [[nodiscard]] OpenedInput open() const;
  // Its first `bytes`, or all of it.
  [[nodiscard]] std::string head(std::size_t bytes) const;
};

// Collective, on the files that rank 0 has listed. Gives each the version that it has on this
// rank's host. Throws if one has changed since it was listed.
void adopt_versions(Channel& channel, const std::vector<InputFile*>& files);

// The same for a source's parts, each of which has a `file`.
template <class Part>
void adopt_versions(Channel& channel, std::vector<Part>& parts) {
  if (channel.size() == 1) return;
  std::vector<InputFile*> files;
  files.reserve(parts.size());
  for (Part& part : parts) files.push_back(&part.file);
  adopt_versions(channel, std::as_const(files));
}

// For rank 0. Paths keep their order; the files of a folder or a glob are in bytewise order.
// A folder is read with its subfolders, without the names that `folder_entries` hides.
std::vector<InputFile> list_input_files(const std::vector<std::string>& paths);

// Paths to be listed anew for each action, unless a pipe is among them: that cannot be read again.
struct InputPaths {
  std::vector<std::string> paths;
  std::string encoding{};
  bool is_text = true;            // see DecodeOptions
  std::vector<InputFile> kept{};  // on rank 0
  std::string bad_row_log{};      // the path to which their reader sets bad rows aside

  std::vector<InputFile> list() {
    if (!kept.empty()) return kept;
    std::vector<InputFile> files = list_input_files(paths);
    if (std::ranges::any_of(files, &InputFile::is_spooled)) kept = files;
    return files;
  }
};

// It changes if a file is added, removed, replaced or written. A pipe's is that of its content.
std::uint64_t stamp_of(const std::vector<InputFile>& files);

}  // namespace hmr::detail
