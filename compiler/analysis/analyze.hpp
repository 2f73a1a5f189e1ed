#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/program.hpp"

namespace hmrc {

enum class Kernels : std::uint8_t {
  kNone,
  kWherePossible,  // a stage that cannot be sliced gets a warning
  kRequired,       // it gets an error
};

// Parses a source file with Clang. Diagnostics go to standard error; if one of them is an error,
// the result is empty.
std::optional<Program> analyze(const std::vector<std::string>& clang_command, Kernels kernels);

}  // namespace hmrc
