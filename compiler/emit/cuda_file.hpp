#pragma once

#include <string>

#include "model/program.hpp"

namespace hmrc {

// The program's slice, and a kernel for each of its stages.
std::string cuda_file(const Program& program);

}  // namespace hmrc
