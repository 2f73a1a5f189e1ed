#pragma once

#include <filesystem>

#include "driver/options.hpp"

namespace hmrc {

// Analyzes, generates, compiles and links. False if a tool has failed, and has said why.
bool drive(const Options& options, const std::filesystem::path& prefix);

}  // namespace hmrc
