#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/simd/vectorizing.hpp"
#include "model/program.hpp"

namespace hmrc {

enum class Kernels : std::uint8_t {
  kNone,
  kWherePossible,  // code that cannot be sliced gets a warning
  kRequired,       // it gets an error
};

// Gives the text of a program's CUDA file, which is checked before the program is returned.
using CudaPrinter = std::function<std::string(const Program&)>;

// Parses a source file with Clang. Diagnostics go to standard error; if one of them is an error,
// the result is empty.
std::optional<Program> analyze(const std::vector<std::string>& clang_command, Kernels kernels,
                               Vectorizing vectorizing, const CudaPrinter& print_cuda);

}  // namespace hmrc
