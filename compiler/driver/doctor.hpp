#pragma once

#include <filesystem>

#include "driver/options.hpp"

namespace hmrc {

// Prints the tools that this host has to build and run jobs. Returns false if a program could not
// be built.
bool examine_host(const Options& options, const std::filesystem::path& prefix);

}  // namespace hmrc
