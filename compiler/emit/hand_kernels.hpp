// Generates the code that registers the user's hand-written kernels with the runtime.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emit/edits.hpp"

namespace hmrc {

// For the host file: each call of hmr::kernel learns its site.
std::vector<Edit> hand_kernel_edits(const Program& program);

// For the end of the host file: the text of each .ptx file, and the kernels that are in it.
std::string embedded_ptx(const Program& program);

// For each .cu file, by its path: a CUDA file that includes it, and checks and registers its
// kernels. nvcc reports a mismatch at the line that names the kernel.
std::map<std::string, std::string> hand_kernel_files(const Program& program);

}  // namespace hmrc
