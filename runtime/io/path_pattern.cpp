#include "io/path_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <optional>

#include <fnmatch.h>
#include <hmr/runtime/error.hpp>
#include "io/file_system.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kWildcards = "*?[";

struct BraceGroup {
  std::string before;
  std::vector<std::string> choices;
  std::string after;

  [[nodiscard]] std::string with(const std::string& choice) const {
    return before + choice + after;
  }
};

// A brace after a backslash, one that is never closed and "{}" stand for themselves.
std::optional<BraceGroup> first_brace_group(const std::string& pattern) {
  BraceGroup group;
  std::size_t choice = 0;  // where the current one starts
  int depth = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c == '\\' || pattern.compare(at, 2, "{}") == 0) {
      ++at;
    } else if (c == '{' && depth++ == 0) {
      group.before = pattern.substr(0, at);
      choice = at + 1;
    } else if ((c == ',' || c == '}') && depth == 1) {
      group.choices.push_back(pattern.substr(choice, at - choice));
      choice = at + 1;
      if (c == ',') continue;
      group.after = pattern.substr(choice);
      return group;
    } else if (c == '}' && depth != 0) {
      --depth;
    }
  }
  return std::nullopt;
}

bool is_output_of_job(const std::vector<FolderEntry>& entries) {
  return std::ranges::any_of(entries, [](const FolderEntry& entry) {
    const std::string& name = entry.name;
    // As part-00000 or part-r-00000, and not part-one.
    const std::size_t number = name.find_first_not_of("mr-", std::string_view("part").size());
    const bool is_part = name.starts_with("part-") && number != std::string::npos &&
                         std::isdigit(static_cast<unsigned char>(name[number])) != 0;
    return is_part || is_job_metadata(name);
  });
}

// Spark keeps the rows whose column _day is 1 in a folder "_day=1".
bool is_hidden_in_output(const std::string& name) {
  return name.starts_with('_') && name.find('=') == std::string::npos;
}

// A Delta table keeps the files of its earlier versions, and only its log says which those are.
void refuse_changed_delta_table(const std::filesystem::path& folder) {
  FileSystem& file_system = file_system_of(folder);
  for (const auto& [name, status, is_plain_file] : file_system.list(folder / "_delta_log")) {
    bool may_remove = name.ends_with(".parquet");  // a summary of entries that may be gone
    if (name.ends_with(".json") && !name.starts_with('.')) {
      const auto entry = file_system.open(folder / "_delta_log" / name);
      std::string lines(1 + entry->status().size, '\n');
      entry->read_at(0, lines.data() + 1, lines.size() - 1);
      may_remove = lines.find("\n{\"remove\"") != std::string::npos;
    }
    if (!may_remove) continue;
    throw Error(fmt::format(
        "{} is a Delta table that may hold files of earlier versions: export it, or name the files",
        folder.string()));
  }
}

// Adds the paths that start with `prefix`, and whose rest matches `glob`.
void add_matches(const std::string& prefix, std::string_view glob,
                 std::vector<std::string>& matches) {
  FileSystem& file_system = file_system_of(prefix + std::string(glob));
  const std::size_t wildcard = glob.find_first_of("*?[\\");
  if (wildcard == std::string_view::npos) {
    const std::string path = prefix + std::string(glob);
    if (file_system.status(path)) matches.push_back(path);
    return;
  }
  const std::size_t begin = glob.rfind('/', wildcard) + 1;
  const std::size_t end = std::min(glob.find('/', wildcard), glob.size());
  const std::string folder = prefix + std::string(glob.substr(0, begin));
  const std::string wanted(glob.substr(begin, end - begin));
  // A missing folder has no matches. One that cannot be read might hide some, so that is an error.
  if (!folder.empty() && !file_system.status(folder)) return;
  const std::vector<FolderEntry> entries = file_system.list(folder.empty() ? "." : folder);
  // A name that starts with _ is wanted if the glob starts with that character too.
  const bool hides = wanted.find_first_of(kWildcards) == 0 && is_output_of_job(entries);
  for (const auto& [name, status, is_plain_file] : entries) {
    if (fnmatch(wanted.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    if (hides && is_hidden_in_output(name)) continue;
    if ((status || is_plain_file) && end == glob.size()) {
      matches.push_back(folder + name);
    } else {
      add_matches(folder + name, glob.substr(end), matches);
    }
  }
}

struct Matcher {
  // Returns whether the pattern has a match. A choice in braces needs one of its own, unless it
  // only narrows a wildcard, as in "*.{csv,tsv}" and "{*.csv,*.tsv}".
  bool add(const std::string& pattern) {
    const std::optional<BraceGroup> group = first_brace_group(pattern);
    if (!group) {
      const std::size_t before = matches.size();
      add_matches("", pattern, matches);
      return matches.size() != before;
    }
    bool has_match = false;
    for (const std::string& choice : group->choices) {
      const bool is_found = add(group->with(choice));
      const std::size_t wildcard =
          (group->before + choice).find_first_of(kWildcards, group->before.rfind('/') + 1);
      if (!is_found && wildcard > group->before.size() && missing.empty()) {
        missing = group->with(choice);
      }
      has_match |= is_found;
    }
    return has_match;
  }

  std::vector<std::string> matches;
  std::string missing;  // the first choice that needs a match and has none
};

}  // namespace

bool is_pattern(const std::string& path) {
  return path.find_first_of("*?[{") != std::string::npos && !try_status(path);
}

std::vector<std::string> expand_braces(const std::string& pattern) {
  const std::optional<BraceGroup> group = first_brace_group(pattern);
  if (!group) return {pattern};
  std::vector<std::string> globs;
  for (const std::string& choice : group->choices) {
    for (std::string& each : expand_braces(group->with(choice))) globs.push_back(std::move(each));
  }
  return globs;
}

std::vector<std::string> expand_pattern(const std::string& path) {
  if (!is_pattern(path)) return {path};
  Matcher matcher;
  if (!matcher.add(path)) throw Error(fmt::format("no file matches {}", path));
  if (!matcher.missing.empty()) {
    throw Error(fmt::format("no file matches {}, which {} asks for", matcher.missing, path));
  }
  std::vector<std::string> matches = std::move(matcher.matches);
  std::ranges::sort(matches);
  matches.erase(std::ranges::unique(matches).begin(), matches.end());
  return matches;
}

std::vector<FolderEntry> folder_entries(const std::string& folder) {
  std::vector<FolderEntry> entries = file_system_of(folder).list(folder);
  if (std::ranges::count(entries, "_delta_log", &FolderEntry::name) != 0)
    refuse_changed_delta_table(folder);
  const bool is_output = is_output_of_job(entries);
  std::erase_if(entries, [&](const FolderEntry& entry) {
    return entry.name.starts_with('.') || (is_output && is_hidden_in_output(entry.name));
  });
  std::ranges::sort(entries, {}, &FolderEntry::name);
  for (FolderEntry& entry : entries) entry.name = std::filesystem::path(folder) / entry.name;
  return entries;
}

bool is_job_metadata(std::string_view name) {
  constexpr std::array kNames{"_SUCCESS",   "_temporary",       "_metadata",
                              "_delta_log", "_common_metadata", "_spark_metadata"};
  return std::ranges::find(kNames, name) != kNames.end() || name.starts_with("_committed_") ||
         name.starts_with("_started_");
}

}  // namespace hmr::detail
