#pragma once

#include <cstdint>
#include <string>

#include <hmr/abi/cpu_variant.hpp>

#include "model/program.hpp"

namespace hmrc {

// Returns the user's source with its lambdas lifted, as dsl/cpu/lift.hpp shows, and its structs
// described. The headers that this changes are inlined. `key` is that of its CudaFile.
std::string host_file(const Program& program, std::uint64_t key, hmr::CpuVariant widest);

}  // namespace hmrc
