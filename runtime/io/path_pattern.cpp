#include "io/path_pattern.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>

#include <hmr/runtime/error.hpp>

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

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) throw Error(fmt::format("cannot read {}: {}", folder, error.message()));
  return names;
}

bool is_output_of_job(const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [](const std::string& name) {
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
  for (const std::string& name : names_in(folder / "_delta_log")) {
    bool may_remove = name.ends_with(".parquet");  // a summary of entries that may be gone
    std::ifstream entry(folder / "_delta_log" / name);
    for (std::string line; name.ends_with(".json") && std::getline(entry, line);) {
      may_remove |= line.starts_with(R"({"remove")");
    }
    if (!may_remove) continue;
    throw Error(fmt::format(
        "{} is a Delta table that may hold files of earlier versions: export it, or name the files",
        folder.string()));
  }
}

class Matcher {
 public:
  // Returns whether the pattern has a match. A choice in braces needs one of its own, unless it
  // only narrows a wildcard, as in "*.{csv,tsv}" and "{*.csv,*.tsv}".
  bool add(const std::string& pattern) {
    const std::optional<BraceGroup> group = first_brace_group(pattern);
    if (!group) return add_glob(pattern);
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

 private:
  bool add_glob(const std::string& pattern) {
    static thread_local std::string unreadable;
    // A folder that is missing simply has no matches; one that cannot be read might hide some.
    const auto on_error = [](const char* folder, int code) {
      if (code == ENOENT || code == ENOTDIR) return 0;
      unreadable = fmt::format("cannot read {}: {}", folder, std::generic_category().message(code));
      return 1;
    };
    glob_t found{};
    const int status = glob(pattern.c_str(), GLOB_NOSORT, on_error, &found);
    const std::vector<std::string> all(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    if (status == GLOB_ABORTED) throw Error(unreadable);
    const std::size_t before = matches.size();
    for (const std::string& match : all) {
      if (!is_hidden(match, pattern)) matches.push_back(match);
    }
    return matches.size() != before;
  }

  // A name that starts with _ is wanted if the pattern has that character too.
  bool is_hidden(const std::filesystem::path& match, const std::filesystem::path& pattern) {
    std::filesystem::path folder = ".";
    auto asked = pattern.begin();
    for (auto name = match.begin(); name != match.end() && asked != pattern.end(); ++asked) {
      if (is_hidden_in_output(*name) && asked->native().find_first_of(kWildcards) == 0) {
        const auto [known, is_new] = is_output_.try_emplace(folder);
        if (is_new) known->second = is_output_of_job(names_in(folder));
        if (known->second) return true;
      }
      folder /= *name++;
    }
    return false;
  }

  std::map<std::string, bool> is_output_;  // by folder
};

}  // namespace

bool is_pattern(const std::string& path) {
  return path.find_first_of("*?[{") != std::string::npos && access(path.c_str(), F_OK) != 0;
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

std::vector<std::string> pattern_matches(const std::string& pattern) {
  Matcher matcher;
  if (!matcher.add(pattern)) throw Error(fmt::format("no file matches {}", pattern));
  if (!matcher.missing.empty()) {
    throw Error(fmt::format("no file matches {}, which {} asks for", matcher.missing, pattern));
  }
  std::vector<std::string> matches = std::move(matcher.matches);
  std::ranges::sort(matches);
  matches.erase(std::ranges::unique(matches).begin(), matches.end());
  return matches;
}

std::vector<std::string> folder_entries(const std::string& folder) {
  std::vector<std::string> names = names_in(folder);
  if (std::ranges::find(names, "_delta_log") != names.end()) refuse_changed_delta_table(folder);
  const bool is_output = is_output_of_job(names);
  std::erase_if(names, [&](const std::string& name) {
    return name.starts_with('.') || (is_output && is_hidden_in_output(name));
  });
  std::ranges::sort(names);
  for (std::string& name : names) name = std::filesystem::path(folder) / name;
  return names;
}

bool is_job_metadata(std::string_view name) {
  constexpr std::array kNames{"_SUCCESS",   "_temporary",       "_metadata",
                              "_delta_log", "_common_metadata", "_spark_metadata"};
  return std::ranges::find(kNames, name) != kNames.end() || name.starts_with("_committed_") ||
         name.starts_with("_started_");
}

}  // namespace hmr::detail
