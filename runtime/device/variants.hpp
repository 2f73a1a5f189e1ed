// Chooses among the compiled variants of a stage.
#pragma once

#include <hmr/abi/device_kernel.hpp>
#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/config.hpp>

namespace hmr::detail {

CpuVariant widest_cpu_variant();

// Returns the widest variant that `kernel` has, up to `limit`.
CpuVariant choose_variant(const Kernel& kernel, CpuVariant limit);

// Returns the CUDA kernel that hmrc has generated for the same stage, or null.
const DeviceKernel* find_device_kernel(const Kernel& kernel);

// Returns the stack size for each thread of a kernel, or 0 for CUDA's default.
std::size_t device_stack_bytes();

}  // namespace hmr::detail
