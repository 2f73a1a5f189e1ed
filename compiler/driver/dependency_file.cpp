#include "driver/dependency_file.hpp"

#include <fstream>
#include <utility>

#include "driver/header_cache.hpp"
#include "driver/scratch_folder.hpp"

namespace hmrc {
namespace {

namespace fs = std::filesystem;

std::string escaped_for_make(const std::string& file) {
  std::string text;
  for (const char c : file) {
    if (c == ' ' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

struct Rule {
  std::string targets;  // as they were written
  Arguments files;      // the source comes first
};

// The first rule of a file that g++ or Clang wrote.
Rule read_rule(const fs::path& rule_file) {
  const std::string text = read_file(rule_file) + "\n";
  const std::size_t colon = std::min(text.find(": "), text.find(":\n"));
  if (colon == std::string::npos)
    throw DriverError("cannot read a rule from " + rule_file.string());
  Rule rule{text.substr(0, colon), {}};
  std::string file;
  for (std::size_t i = colon + 1; i < text.size(); ++i) {
    const std::string_view two = std::string_view(text).substr(i, 2);
    if (is_any(two, {"\\ ", "\\#", "$$"})) {
      file += text[++i];
    } else if (two == "\\\n") {
      ++i;
    } else if (text[i] != ' ' && text[i] != '\n') {
      file += text[i];
    } else {
      if (!file.empty()) rule.files.push_back(std::exchange(file, ""));
      if (text[i] == '\n') break;
    }
  }
  return rule;
}

void write_rule(const fs::path& rule_file, const Rule& rule, bool phony) {
  std::string text = rule.targets + ":";
  std::string phony_rules;
  std::set<std::string> seen;
  for (const std::string& file : rule.files) {
    if (!seen.insert(file).second) continue;
    text += " \\\n  " + escaped_for_make(file);
    if (phony && seen.size() > 1) phony_rules += escaped_for_make(file) + ":\n";
  }
  write_file(rule_file, text + "\n" + phony_rules);
}

// Ninja knows a target only by its path from the build folder, and hmrc may be one of its targets.
std::string as_build_tools_name(const fs::path& file) {
  const fs::path relative = file.lexically_relative(fs::current_path());
  return *relative.begin() == ".." ? file : relative;
}

}  // namespace

// nvcc puts each on a line of its own, and escapes only blanks.
std::set<std::string> included_by_nvcc(const fs::path& rule_file) {
  std::ifstream in(rule_file);
  std::set<std::string> files;
  std::string line;
  for (std::getline(in, line); std::getline(in >> std::ws, line);) {
    if (line.ends_with(" \\")) line.resize(line.size() - 2);
    for (auto at = line.find("\\ "); at != std::string::npos; at = line.find("\\ ", at)) {
      line.erase(at, 1);
    }
    files.insert(line);
  }
  return files;
}

Arguments prerequisites_in(const fs::path& rule_file) { return read_rule(rule_file).files; }

void add_dependencies(const fs::path& rule_file, const std::set<std::string>& files, bool phony) {
  Rule rule = read_rule(rule_file);
  rule.files.insert(rule.files.end(), files.begin(), files.end());
  write_rule(rule_file, rule, phony);
}

void complete_rules(const Options& options, const fs::path& hmrc) {
  const std::string cache = header_cache_folder(hmrc.parent_path().parent_path()) / "";
  for (const std::string& source : options.sources()) {
    const auto rule_file = options.dependency_file(options.target_of(source));
    if (!rule_file || !fs::is_regular_file(*rule_file)) continue;
    Rule rule = read_rule(*rule_file);
    if (const std::string host_rule = host_rule_for(*rule_file); fs::exists(host_rule)) {
      rule.files += read_rule(host_rule).files;
      fs::remove(host_rule);
    }
    rule.files.insert(rule.files.begin(), source);
    rule.files.push_back(as_build_tools_name(hmrc));
    // Scratch files are gone, and those of the cache may go at any time.
    std::erase_if(rule.files, [&](const std::string& file) {
      return !fs::exists(file) || (!cache.empty() && file.starts_with(cache));
    });
    write_rule(*rule_file, rule, has(options.dependencies, "-MP"));
  }
}

}  // namespace hmrc
