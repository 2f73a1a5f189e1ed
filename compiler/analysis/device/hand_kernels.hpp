// Finds the calls of hmr::kernel, their files, and the signatures that the operators need. A kernel
// in PTX is checked against its signature here, and one in CUDA C++ later by nvcc.
#pragma once

#include "analysis/ast/code_index.hpp"

namespace hmrc {

void find_hand_kernels(Unit& unit, const CodeIndex& code_index);

}  // namespace hmrc
