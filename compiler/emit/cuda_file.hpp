#pragma once

#include <cstdint>
#include <string>

#include "model/program.hpp"

namespace hmrc {

struct CudaFile {
  std::string text;
  std::uint64_t key;  // tells its kernels from those of the program's other files
  bool has_eigen;
};

// The program's slice, and a kernel for each of its stages.
CudaFile cuda_file(const Program& program);

}  // namespace hmrc
