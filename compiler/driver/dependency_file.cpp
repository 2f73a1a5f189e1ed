#include "driver/dependency_file.hpp"

#include <fstream>
#include <sstream>

#include "driver/options.hpp"

namespace hmrc {
namespace {

std::string escaped_for_make(const std::string& file) {
  std::string text;
  for (const char c : file) {
    if (c == ' ' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

// nvcc puts each on a line of its own, and escapes only blanks.
std::set<std::string> included_by_nvcc(const std::filesystem::path& rule_file) {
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

void add_dependencies(const std::filesystem::path& rule_file, const std::set<std::string>& files,
                      bool phony) {
  std::string text = (std::ostringstream() << std::ifstream(rule_file).rdbuf()).str();
  std::size_t end = text.find('\n');
  while (end != std::string::npos && end != 0 && text[end - 1] == '\\') {
    end = text.find('\n', end + 1);
  }
  if (end == std::string::npos) throw DriverError("cannot read a rule from " + rule_file.string());
  std::string prerequisites;
  for (const std::string& file : files) {
    prerequisites += " \\\n  " + escaped_for_make(file);
    if (phony) text += escaped_for_make(file) + ":\n";
  }
  if (!(std::ofstream(rule_file) << text.insert(end, prerequisites)).flush()) {
    throw DriverError("cannot write " + rule_file.string());
  }
}

}  // namespace hmrc
