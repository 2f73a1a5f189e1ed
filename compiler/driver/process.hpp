// Runs other programs, without a shell.
#pragma once

#include <optional>
#include <string>

#include "driver/arguments.hpp"

namespace hmrc {

// Searches the PATH, unless `name` has a slash.
std::optional<std::string> find_program(const std::string& name);

// Returns whether the command exited with 0. Its output goes to the file `log` if one is named.
bool run(const Arguments& command, bool verbose, const std::string& log = "");

struct Answer {
  bool succeeded;
  std::string output;
  std::string errors;
};

// Runs the command, and captures its output.
Answer ask(const Arguments& command);

}  // namespace hmrc
