// Finds the calls of hmr::kernel, their files, and the signatures that the operators ask of them.
// A kernel in PTX is held to its signature here; one in CUDA C++ is, later, by nvcc.
#pragma once

#include "analysis/ast/code_index.hpp"

namespace hmrc {

void find_hand_kernels(Unit& unit, const CodeIndex& code_index);

}  // namespace hmrc
