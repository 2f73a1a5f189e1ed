#pragma once

#include <filesystem>

#include "driver/options.hpp"

namespace hmrc {

// Analyzes, generates, compiles and links. Returns false if a tool has failed and printed its
// error.
bool drive(const Options& options, const std::filesystem::path& prefix);

}  // namespace hmrc
