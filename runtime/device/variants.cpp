#include "device/variants.hpp"

#include <map>

namespace hmr::detail {
namespace {

std::map<std::uint64_t, DeviceKernel>& device_kernels() {
  static std::map<std::uint64_t, DeviceKernel> kernels;
  return kernels;
}

bool deep_stacks = false;

}  // namespace

// These are the instruction sets of abi/variants.hpp.
CpuVariant widest_cpu_variant() {
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                    __builtin_cpu_supports("popcnt");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  if (avx2) return avx512 ? CpuVariant::kAvx512 : CpuVariant::kAvx2;
#endif
  return CpuVariant::kBaseline;
}

CpuVariant choose_variant(const Kernel& kernel, CpuVariant limit) {
  auto index = static_cast<std::size_t>(limit);
  while (kernel.run.at(index) == nullptr) --index;
  return static_cast<CpuVariant>(index);
}

void register_device_kernel(const DeviceKernel& kernel) {
  const auto [known, is_new] = device_kernels().emplace(kernel.key, kernel);
  // Two files may have the same stage. But two stages of one file with equal keys differ, so
  // neither kernel can be trusted.
  if (!is_new && known->second.file == kernel.file) known->second.lay_out = nullptr;
}

bool ask_for_deep_stacks() { return deep_stacks = true; }

// CUDA reserves the stack for every thread that can be resident, which is 2.2 GB on an H100.
std::size_t device_stack_bytes() { return deep_stacks ? 8 << 10 : 0; }

const DeviceKernel* find_device_kernel(const Kernel& kernel) {
  if (kernel.hand_kernel != nullptr) return kernel.hand_kernel();
  if (kernel.device_key == nullptr) return nullptr;
  const auto found = device_kernels().find(kernel.device_key());
  return found == device_kernels().end() || found->second.lay_out == nullptr ? nullptr
                                                                             : &found->second;
}

}  // namespace hmr::detail
