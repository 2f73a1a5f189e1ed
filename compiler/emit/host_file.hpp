#pragma once

#include <cstdint>
#include <string>

#include "model/program.hpp"

namespace hmrc {

// The user's source with its lambdas lifted (dsl/cpu/lift.hpp shows how) and its structs described.
// The headers that this changes are written into it. `key` is that of its CudaFile.
std::string host_file(const Program& program, std::uint64_t key);

}  // namespace hmrc
