// Handles the flags that would break HMR, or its promise of the same result on every device.
#pragma once

#include "driver/options.hpp"

namespace hmrc {

// Drops, with a warning, those that a program can do without, and throws on those that it cannot.
void apply_flag_rules(Options& options);

// Prints a warning, unless -w was given.
void warn(const Options& options, const std::string& message);

}  // namespace hmrc
