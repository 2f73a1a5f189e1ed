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

struct AnalysisOptions {
  Kernels kernels;
  Vectorizing vectorizing;
  bool full_errors;  // Clang's diagnostics are not shortened
};

// Gives the text of a program's CUDA file, which is checked before the program is returned.
using CudaPrinter = std::function<std::string(const Program&)>;

// Parses a source file with Clang. Diagnostics go to standard error; if one of them is an error,
// the result is empty.
std::optional<Program> analyze(const std::vector<std::string>& clang_command,
                               const AnalysisOptions& options, const CudaPrinter& print_cuda);

// Only parses a source file, and prints its errors in their short form. False if there are none.
bool report_errors(const std::vector<std::string>& clang_command);

// Writes a precompiled header to the file after -o, which ends the command. It prints nothing,
// since the parse of the source file will report any error again.
bool precompile_header(const std::vector<std::string>& clang_command);

}  // namespace hmrc
