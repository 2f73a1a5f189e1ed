// Which of a stage's compiled forms can run here.
#pragma once

#include <hmr/abi/device_kernel.hpp>
#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/config.hpp>

namespace hmr::detail {

CpuVariant widest_cpu_variant();

// The widest variant that `kernel` has, up to `limit`.
CpuVariant choose_variant(const Kernel& kernel, CpuVariant limit);

// The CUDA kernel that hmrc made of the same stage, if it made one.
const DeviceKernel* find_device_kernel(const Kernel& kernel);

// For each thread of a kernel; 0 if CUDA's default will do.
std::size_t device_stack_bytes();

}  // namespace hmr::detail
