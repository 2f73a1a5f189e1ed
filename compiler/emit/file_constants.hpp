// Writes the specialization of hmr::detail::FileConstants that opens a generated file.
#pragma once

#include <cstdint>
#include <string>

#include <hmr/abi/cpu_variant.hpp>

#include "model/program.hpp"

namespace hmrc {

// The host file and the CUDA file of a program must get the same `kernel_key`.
std::string host_constants(const Program& program, std::uint64_t kernel_key,
                           hmr::CpuVariant widest);
std::string device_constants(std::uint64_t kernel_key);

}  // namespace hmrc
