// The compiler for the host code, and its configuration under the user's flags.
#pragma once

#include <map>
#include <string>

#include "driver/options.hpp"

namespace hmrc {

struct HostCompiler {
  std::string path;
  Arguments system_folders;  // where it looks for <headers> by itself, in order
  std::map<std::string, std::string> macros;

  [[nodiscard]] bool is_clang() const { return macros.contains("__clang__"); }
  [[nodiscard]] bool searches(const std::string& folder) const;
};

// Throws if it is missing, or refuses the flags.
HostCompiler ask_host_compiler(const Options& options);

}  // namespace hmrc
