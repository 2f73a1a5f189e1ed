// The work that hmrc leaves to the host compiler, with the flags as they were given.
#pragma once

#include <filesystem>
#include <optional>

#include "driver/options.hpp"

namespace hmrc {

// The command to run instead, if there is nothing for hmrc to generate.
std::optional<Arguments> pass_through(const Options& options, const std::filesystem::path& prefix);

}  // namespace hmrc
