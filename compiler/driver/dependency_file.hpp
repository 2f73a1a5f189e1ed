// Adds to the rule that Clang wrote for -MD the files that Clang never saw.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "driver/options.hpp"

namespace hmrc {

// The files in a rule that nvcc wrote, after the first, which is the one that it compiled.
std::set<std::string> included_by_nvcc(const std::filesystem::path& rule_file);

// With `phony`, as under -MP, each file also becomes a target, so that make survives its removal.
void add_dependencies(const std::filesystem::path& rule_file, const std::set<std::string>& files,
                      bool phony);

// Where the host compiler lists what it reads, which `#if` may have kept from Clang.
inline std::string host_rule_for(const std::string& rule_file) { return rule_file + ".host"; }

// Once the scratch files are gone: takes them out of each rule, and adds what the host compiler
// read, and `hmrc` itself.
void complete_rules(const Options& options, const std::filesystem::path& hmrc);

// The files that the first rule of a dependency file from g++ or Clang depends on.
Arguments prerequisites_in(const std::filesystem::path& rule_file);

}  // namespace hmrc
