// Digests of what this process runs.
#pragma once

#include <cstdint>

namespace hmr::detail {

// Digests the executable, without the libraries that it loads.
std::uint64_t digest_of_program();
// Digests the command line, without the program's name.
std::uint64_t digest_of_arguments();

}  // namespace hmr::detail
