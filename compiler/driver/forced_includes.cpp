#include "driver/forced_includes.hpp"

#include <filesystem>
#include <sstream>

#include "driver/scratch_folder.hpp"

namespace hmrc {
namespace {

namespace fs = std::filesystem;

// As for -include, the working folder is searched first.
std::string directive_for(const std::string& file) {
  const std::string name = fs::is_regular_file(file) ? fs::absolute(file).string() : file;
  const bool has_quote = name.find('"') != std::string::npos;
  return has_quote ? "#include <" + name + ">\n" : "#include \"" + name + "\"\n";
}

// CMake's list of precompiled headers would make them all system headers, which are not rewritten.
std::string directives_in(const std::string& file) {
  std::istringstream lines(read_file(file));
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#include")) text += line + "\n";
  }
  return text;
}

}  // namespace

std::string with_forced_includes(const Options& options, const std::string& source,
                                 const std::string& stem) {
  if (options.forced_includes.empty()) return source;
  std::string text = "#line 1 \"<command line>\"\n";
  for (const std::string& header : options.forced_includes) {
    text += header.ends_with("/cmake_pch.hxx") ? directives_in(header) : directive_for(header);
  }
  std::string whole = stem + ".whole.cpp";
  write_file(whole, text + directive_for(source));
  return whole;
}

}  // namespace hmrc
