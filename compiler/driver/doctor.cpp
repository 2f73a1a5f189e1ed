#include "driver/doctor.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>

#include <array>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "driver/build_config.hpp"
#include "driver/process.hpp"
#include "driver/toolchain.hpp"

namespace hmrc {
namespace {

// Each examination below returns what it has found, or throws what is missing.

std::string line_with(const std::string& text, std::string_view word = "") {
  const std::size_t found = text.find(word);
  const std::size_t begin = found == std::string::npos ? 0 : text.rfind('\n', found) + 1;
  return text.substr(begin, text.find('\n', begin) - begin);
}

// Null if the library or the function is not there. The library stays loaded.
template <class Function>
Function* function_in(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY);
  return handle == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(handle, name));
}

std::string examine_compiler(const Options& options) {
  const HostCompiler host = ask_host_compiler(options);
  return fmt::format("{} ({})", line_with(ask({host.path, "--version"}).output), host.path);
}

std::string mpi_library() {
  for (const char* library : kRuntimeLibraries) {
    if (!std::filesystem::path(library).filename().string().starts_with("libmpi")) continue;
    auto* const describe = function_in<int(char*, int*)>(library, "MPI_Get_library_version");
    std::array<char, 16384> text{};  // more than any MPI's MPI_MAX_LIBRARY_VERSION_STRING
    int size = 0;
    if (describe == nullptr || describe(text.data(), &size) != 0) {
      throw DriverError(fmt::format("{} cannot be loaded: install it, or rebuild HMR", library));
    }
    std::string version = line_with(text.data());
    std::ranges::replace(version, '\t', ' ');
    return fmt::format("{} ({})", version.substr(0, version.find(',')), library);
  }
  return "the one that the compiler links by itself";
}

// Under another MPI's launcher, each rank would take itself for the whole job.
std::string examine_launcher() {
  const std::optional<std::string> path = find_program("mpirun");
  if (!path) {
    if (const auto srun = find_program("srun")) return *srun;
    throw DriverError("neither mpirun nor srun is on the PATH, so jobs can only run alone");
  }
  const std::string version = line_with(ask({*path, "--version"}).output);
  const std::string library = mpi_library();
  const bool is_open_mpi = version.find("(Open") != std::string::npos;
  if (library.starts_with("Open MPI") ? version.starts_with("HYDRA")
                                      : library.starts_with("MPICH") && is_open_mpi) {
    throw DriverError(*path + " belongs to another MPI than HMR was built with");
  }
  return fmt::format("{} ({})", version, *path);
}

std::string examine_cuda(const Toolchain& toolchain) {
  if (!toolchain.has_cuda()) throw DriverError("kernels need " + toolchain.what_cuda_needs());
  return fmt::format("{} ({})", line_with(ask({toolchain.nvcc(), "--version"}).output, "release"),
                     toolchain.nvcc().string());
}

std::string examine_cpus() {
  cpu_set_t usable;
  const int count =
      sched_getaffinity(0, sizeof(usable), &usable) == 0 ? CPU_COUNT(&usable) : CPU_SETSIZE;
  const char* simd = "";
#ifdef __x86_64__
  simd = __builtin_cpu_supports("avx512bw") ? ", with AVX-512"
         : __builtin_cpu_supports("avx2")   ? ", with AVX2"
                                            : ", without AVX2";
#endif
  return fmt::format("{} for this process{}", count, simd);
}

// Through the driver's own library, since hmrc does not link CUDA.
template <class... Parameters>
void call_driver(const char* name, Parameters... arguments) {
  auto* const function = function_in<int(Parameters...)>("libcuda.so.1", name);
  if (function == nullptr) throw DriverError("there is no NVIDIA driver (libcuda.so.1)");
  if (const int result = function(arguments...); result != 0) {
    throw DriverError(fmt::format("the NVIDIA driver's {} gives error {}", name, result));
  }
}

// It throws for the same reasons for which a program skips a GPU.
std::string examine_gpu(int ordinal, const Architectures& architectures) {
  // The values of CUdevice_attribute and CUcomputemode.
  constexpr int kComputeMode = 20;
  constexpr int kMajorCapability = 75;
  constexpr int kMinorCapability = 76;
  constexpr int kProhibited = 2;
  int gpu = 0;
  std::size_t bytes = 0;
  std::array<char, 256> name{};
  call_driver("cuDeviceGet", &gpu, ordinal);
  call_driver("cuDeviceGetName", name.data(), int{name.size()}, gpu);
  call_driver("cuDeviceTotalMem_v2", &bytes, gpu);
  const auto attribute = [&](int which) {
    int value = 0;
    call_driver("cuDeviceGetAttribute", &value, which, gpu);
    return value;
  };
  const int oldest = architectures.empty() ? kOldestArchitecture : *architectures.begin();
  if (10 * attribute(kMajorCapability) + attribute(kMinorCapability) < oldest) {
    throw DriverError(fmt::format("{} is older than compute capability {}.{}", name.data(),
                                  oldest / 10, oldest % 10));
  }
  if (attribute(kComputeMode) == kProhibited) {
    throw DriverError(fmt::format("{} is in the prohibited compute mode", name.data()));
  }
  return fmt::format("{} ({} GiB)", name.data(), bytes >> 30);
}

std::string examine_gpus(const Options& options) {
  int version = 0;
  int count = 0;
  call_driver("cuInit", 0U);
  call_driver("cuDriverGetVersion", &version);
  call_driver("cuDeviceGetCount", &count);
  if (count == 0) throw DriverError("the NVIDIA driver sees no GPU");
  if (*kCudaMajor != 0 && version / 1000 < std::stoi(kCudaMajor)) {
    throw DriverError(fmt::format("the NVIDIA driver serves CUDA {}, but HMR was built with {}",
                                  version / 1000, kCudaMajor));
  }
  Arguments usable;
  Arguments findings;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      usable.push_back(examine_gpu(ordinal, options.architectures));
    } catch (const DriverError& why) {
      findings.push_back(fmt::format("GPU {} is skipped: {}", ordinal, why.what()));
    }
  }
  if (usable.empty()) throw DriverError(fmt::format("{}", fmt::join(findings, "; ")));
  findings.insert(findings.begin(), fmt::format("{}", fmt::join(usable, ", ")));
  return fmt::format("{}", fmt::join(findings, "; "));
}

std::string examine_plugin(const std::filesystem::path& library) {
  if (!std::filesystem::exists(library)) throw DriverError("tools/add-formats adds it");
  return library;
}

bool tell(const char* topic, bool is_needed, const std::function<std::string()>& examine) {
  const auto print = [&](const char* verdict, std::string_view text) {
    fmt::print("{:<8} {:<9} {}\n", verdict, topic, text);
  };
  try {
    print("ok", examine());
    return true;
  } catch (const std::runtime_error& missing) {
    print(is_needed ? "MISSING" : "absent", missing.what());
    return !is_needed;
  }
}

}  // namespace

bool examine_host(const Options& options, const std::filesystem::path& prefix) {
  bool can_build = tell("compiler", true, [&] { return examine_compiler(options); });
  if (can_build) {
    can_build &= tell("runtime", true, [&] {
      Toolchain(options, prefix).check();
      return fmt::format("HMR {} ({})", kVersion, prefix.string());
    });
    can_build &=
        tell("CUDA", options.requires_kernels(), [&] { return examine_cuda({options, prefix}); });
  }
  can_build &= tell("MPI", true, mpi_library);
  tell("launcher", false, examine_launcher);
  tell("CPUs", false, examine_cpus);
  tell("GPUs", false, [&] { return examine_gpus(options); });
  tell("Parquet", false, [&] { return examine_plugin(prefix / "lib/hmr/libhmr_parquet.so"); });
  tell("ADIOS2", false, [&] { return examine_plugin(prefix / "lib/hmr/libhmr_adios.so"); });
  tell("HDF5", false, [&] { return examine_plugin(prefix / "lib/hmr/libhmr_hdf5.so"); });
  tell("S3", false, [&] { return examine_plugin(prefix / "lib/hmr/libhmr_s3.so"); });
  fmt::print("{}\n", can_build ? "Programs can be built. What is absent is optional."
                               : "Programs cannot be built.");
  return can_build;
}

}  // namespace hmrc
