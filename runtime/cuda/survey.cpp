#include "cuda/survey.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>

#include <hmr/abi/gpu_capability.hpp>

#include "cuda/check.hpp"

// Only the emulator defines it.
extern "C" __attribute__((weak)) const bool cuda_runtime_is_emulated;

namespace hmr::detail {
namespace {

constexpr int kOldestCapability = 75;  // the lowest that libhmr_cuda.a has code for

// The lowest compute capability that every CUDA file of the program has code for.
std::atomic<int> required_capability = kOldestCapability;

std::string dotted(int capability) {
  return std::to_string(capability / 10) + "." + std::to_string(capability % 10);
}

GpuInfo examine(int gpu) {
  const std::string title = "GPU " + std::to_string(gpu);
  cudaDeviceProp properties{};
  int mode = cudaComputeModeDefault;
  cudaError_t result = cudaGetDeviceProperties(&properties, gpu);
  if (result == cudaSuccess) result = cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, gpu);
  if (result != cudaSuccess) {
    cudaGetLastError();
    return {{}, {}, 0, title + " cannot be examined: " + cudaGetErrorString(result)};
  }
  GpuInfo info{properties.name,
               {properties.uuid.bytes, sizeof(properties.uuid.bytes)},
               properties.totalGlobalMem};
  const std::string named = title + " (" + info.name + ")";
  const int capability = 10 * properties.major + properties.minor;
  if (capability < kOldestCapability) {
    info.why_unusable = named + " is older than compute capability " + dotted(kOldestCapability);
  } else if (capability < required_capability) {
    info.why_unusable = named + " has compute capability " + dotted(capability) +
                        ", but the kernels were compiled for " + dotted(required_capability) +
                        " and later (see hmrc --gpu-arch)";
  } else if (mode == cudaComputeModeProhibited) {
    info.why_unusable = named + " is in the prohibited compute mode";
  }
  return info;
}

}  // namespace

// Static initializers run one at a time, even those of libraries that threads load.
bool require_capability(int capability) {
  required_capability = std::max<int>(required_capability, capability);
  return true;
}

GpuSurvey survey_cuda() {
  if (cuda_has_faulted) return {{}, "a kernel has faulted, so this process cannot use CUDA again"};
  int count = 0;  // left unwritten where there is no driver
  if (const cudaError_t result = cudaGetDeviceCount(&count); result != cudaSuccess) {
    cudaGetLastError();
    return {{},
            result == cudaErrorInsufficientDriver
                ? "there is no NVIDIA driver, or it is older than the program's CUDA"
                : cudaGetErrorString(result)};
  }
  GpuSurvey found{{}, "CUDA sees none"};
  std::string reasons;
  for (int gpu = 0; gpu < count; ++gpu) {
    found.visible.push_back(examine(gpu));
    reasons += (gpu == 0 ? "" : "; ") + found.visible.back().why_unusable;
  }
  if (count == 0 || std::ranges::any_of(found.visible, &GpuInfo::is_usable)) return found;
  return {{}, reasons};
}

// A container or a batch job sees other GPUs than its host does, and has a cgroup of its own.
std::string cuda_survey_key() {
  if (&cuda_runtime_is_emulated != nullptr || cuda_has_faulted) return {};
  std::ostringstream key;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES"}) {
    if (const char* value = std::getenv(name)) key << name << '=' << value << '\n';
  }
  for (const char* path : {"/proc/sys/kernel/random/boot_id", "/proc/self/cgroup"}) {
    if (!(key << std::ifstream(path).rdbuf())) return {};
  }
  key << CUDART_VERSION << " sm_" << required_capability;
  return std::move(key).str();
}

}  // namespace hmr::detail
