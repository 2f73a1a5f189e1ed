#include "io/input_overlap.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include <hmr/runtime/error.hpp>

#include "io/file.hpp"
#include "io/path_pattern.hpp"

namespace hmr::detail {
namespace {

// "-" stands for `standard_stream`.
std::optional<FileStatus> find_file(const std::string& path, int standard_stream = STDIN_FILENO) {
  if (path != "-") return try_status(path);
  struct stat status{};
  return fstat(standard_stream, &status) == 0 ? std::optional(to_status(status)) : std::nullopt;
}

// An input that cannot be listed gets its error from its reader, if it is still to be read.
template <class List>
auto or_nothing(const List& list, const std::string& path) -> decltype(list(path)) {
  try {
    return list(path);
  } catch (const Error&) {
    return {};
  }
}

// The path without links, and with a slash at its end.
std::string canonical_folder(const std::string& path) {
  std::error_code ignored;
  const std::string resolved = file_system_of(path).resolve(path);
  return (is_local(path) ? std::filesystem::weakly_canonical(resolved, ignored).native()
                         : resolved) +
         "/";
}

class OverlapCheck {
 public:
  explicit OverlapCheck(const PlannedOutput& output)
      : output_(output), existing_(find_file(output.path, STDOUT_FILENO)) {
    if (output.path == "-" || (existing_ && existing_->kind == FileStatus::kOther)) return;
    const std::filesystem::path target = file_system_of(output.path).resolve(output.path);
    folder_ = find_file(target.parent_path());
    names_.push_back(target.filename());
    if (!output.first_part.empty()) names_.push_back(output.first_part);
  }

  void check(const std::string& input) {
    if (existing_ && existing_->kind == FileStatus::kOther) return;
    if (is_local(input) != is_local(output_.path)) return;
    for (const std::string& path : or_nothing(expand_pattern, input)) visit({path});
    if (!folder_ || !is_pattern(input)) return;
    for (const std::string& glob : expand_braces(input)) {
      for (std::size_t depth = 1; depth <= names_.size(); ++depth) {
        if (would_match(glob, depth)) refuse_new_input(input);
      }
    }
  }

 private:
  void visit(const FolderEntry& input) {
    const std::string& path = input.name;
    const std::optional<FileStatus> found = input.status ? input.status : find_file(path);
    if (!found) return;
    if (existing_ && found->id() == existing_->id()) {
      throw Error(fmt::format("cannot write {}: it is the input {}; write to another path",
                              shown_output(), path == "-" ? "on standard input" : path));
    }
    if (existing_ && output_.overwrites && path != "-" &&
        canonical_folder(path).starts_with(canonical_folder(output_.path))) {
      throw Error(fmt::format("cannot write {}: it holds the input {}; write to another path",
                              output_.path, path));
    }
    if (found->kind != FileStatus::kFolder || !visited_.insert(found->id()).second) return;
    for (const FolderEntry& entry : or_nothing(folder_entries, path)) visit(entry);
    if (folder_ && found->id() == folder_->id() && !names_.front().starts_with('.')) {
      refuse_new_input(path);
    }
  }

  // Whether the last `depth` names of `glob` match the output's, and the rest leads to its folder.
  [[nodiscard]] bool would_match(std::filesystem::path glob, std::size_t depth) const {
    if (!glob.has_filename()) {
      if (depth == names_.size())
        return false;  // that one is a file, and the glob asks for folders
      glob = glob.parent_path();
    }
    for (; depth != 0; --depth, glob = glob.parent_path()) {
      const std::string& name = names_[depth - 1];
      if (fnmatch(glob.filename().c_str(), name.c_str(), FNM_PERIOD) != 0) return false;
    }
    return std::ranges::any_of(or_nothing(expand_pattern, glob.empty() ? "." : glob),
                               [&](const auto& path) {
                                 const std::optional<FileStatus> found = find_file(path);
                                 return found && folder_ && found->id() == folder_->id();
                               });
  }

  [[noreturn]] void refuse_new_input(const std::string& input) const {
    throw Error(fmt::format(
        "cannot write {}: it would become a part of the input {}; write to another path",
        shown_output(), input));
  }

  [[nodiscard]] std::string shown_output() const {
    return output_.path == "-" ? "standard output" : output_.path;
  }

  const PlannedOutput& output_;
  std::optional<FileStatus> existing_;
  std::optional<FileStatus> folder_;  // in which the output takes its name
  std::vector<std::string> names_;    // that of the output, and that of its first part
  std::set<std::pair<std::uint64_t, std::uint64_t>> visited_;
};

}  // namespace

void refuse_overlap(const PlannedOutput& output, const std::vector<std::string>& inputs) {
  if (inputs.empty()) return;
  OverlapCheck overlap(output);
  for (const std::string& input : inputs) overlap.check(input);
}

bool outputs_collide(const std::string& one, const std::string& other) {
  const auto resolved = [](const std::string& path) {
    return is_stream(path) ? "" : canonical_folder(path);
  };
  const std::string first = resolved(one);
  const std::string second = resolved(other);
  return first.size() > 1 && second.size() > 1 &&
         (first.starts_with(second) || second.starts_with(first));
}

}  // namespace hmr::detail
