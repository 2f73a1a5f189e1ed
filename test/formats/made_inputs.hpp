#pragma once

#include <string>

namespace hmr::test {

// A file of make_inputs.cpp.
inline std::string made(const std::string& name) { return HMR_MADE_INPUTS "/" + name; }

}  // namespace hmr::test
