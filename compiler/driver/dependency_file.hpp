// Adds to the rule that Clang wrote for -MD the files that Clang never saw.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace hmrc {

// The files in a rule that nvcc wrote, after the first, which is the one that it compiled.
std::set<std::string> included_by_nvcc(const std::filesystem::path& rule_file);

// With `phony`, as under -MP, each file also becomes a target, so that make survives its removal.
void add_dependencies(const std::filesystem::path& rule_file, const std::set<std::string>& files,
                      bool phony);

}  // namespace hmrc
