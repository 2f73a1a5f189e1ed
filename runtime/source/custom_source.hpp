// A program's own source. Its partitions are cut by arithmetic alone, so all ranks find the same
// splits without communicating, and the program's code runs only where a split is read.
#pragma once

#include <memory>

#include <hmr/runtime/source.hpp>

#include "source/source.hpp"

namespace hmr::detail {

// Collective.
std::shared_ptr<UncutSource> open_custom_source(Channel& channel, CustomReader reader);

}  // namespace hmr::detail
