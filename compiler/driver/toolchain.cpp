#include "driver/toolchain.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "driver/build_config.hpp"
#include "driver/process.hpp"

namespace hmrc {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCudaLibrary = "lib/libhmr_cuda.a";
constexpr const char* kEmulatorLibrary = "lib/libhmr_emulator.a";

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

fs::path find_nvcc() {
  if (const auto on_path = find_program("nvcc")) return fs::canonical(*on_path);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* toolkit = std::getenv(variable);
    if (toolkit != nullptr && fs::exists(fs::path(toolkit) / "bin/nvcc")) {
      return fs::canonical(fs::path(toolkit) / "bin/nvcc");
    }
  }
  return {};
}

std::string find_host_compiler(const std::string& chosen) {
  const std::string name = chosen.empty() ? kHostCompiler : chosen;
  const auto found = find_program(name);
  if (!found) throw DriverError("cannot find the host compiler " + name + " (see --host-compiler)");
  return *found;
}

bool has(const Arguments& flags, const std::string& flag) {
  return std::ranges::find(flags, flag) != flags.end();
}

}  // namespace

Toolchain::Toolchain(const Options& options, fs::path prefix)
    : options_(options),
      prefix_(std::move(prefix)),
      host_compiler_(find_host_compiler(options.host_compiler)),
      nvcc_(options.gpu == Gpu::kNone ? fs::path() : find_nvcc()) {}

bool Toolchain::has_cuda() const { return !nvcc_.empty() && fs::exists(prefix_ / kCudaLibrary); }

void Toolchain::require_cuda() const {
  const bool emulated = options_.gpu == Gpu::kEmulated;
  const std::string needs = emulated ? "--gpu=emulated needs " : "--gpu=cuda needs ";
  if (nvcc_.empty()) {
    throw DriverError(needs + "nvcc, which is neither on the PATH nor in $CUDA_HOME/bin");
  }
  const fs::path library = prefix_ / (emulated && has_cuda() ? kEmulatorLibrary : kCudaLibrary);
  if (!options_.compile_only && !fs::exists(library)) {
    throw DriverError(needs + library.string() + ": build all of HMR, with nvcc on the PATH");
  }
}

// As system headers, HMR's own are never rewritten and give no warnings.
Arguments Toolchain::includes() const {
  return options_.preprocessor + Arguments{"-isystem", prefix_ / "include"};
}

Arguments Toolchain::analysis(const std::string& source, const std::string& target) const {
  Arguments command{kClang,           "-fsyntax-only",
                    "-resource-dir",  kClangResourceDir,
                    "-DHMR_ANALYSIS", "-Wno-unknown-warning-option",
                    options_.standard};
  // Or Clang warns of libstdc++'s own use of deprecated names, as in std::stable_sort.
  command.emplace_back("-U__DEPRECATED");
  // These define macros that the user's code may test.
  for (const std::string& flag : options_.code) {
    if (flag.starts_with("-m") || flag.ends_with("signed-char")) command.push_back(flag);
  }
  Arguments dependencies = options_.dependencies;
  if (const auto rule = options_.dependency_file(target)) {
    if (!has(dependencies, "-MT") && !has(dependencies, "-MQ"))
      dependencies = dependencies + Arguments{"-MQ", target};
    dependencies = dependencies + Arguments{"-MF", *rule};
  }
  return command + includes() + options_.warnings + dependencies + Arguments{source};
}

Arguments Toolchain::host(const std::string& source, const std::string& generated,
                          const std::string& object) const {
  Arguments command{host_compiler_, options_.standard, "-O2", "-w"};
  // Below -O3, g++ vectorizes only loops whose length it knows.
  if (fs::canonical(host_compiler_).filename().string().find("clang") == std::string::npos) {
    command.emplace_back("-fvect-cost-model=dynamic");
  }
  // Last, since results must not depend on the device: no fused multiply-adds.
  const Arguments arithmetic{"-fopenmp-simd", "-fno-math-errno", "-fno-trapping-math",
                             "-ffp-contract=off"};
  return command + options_.code + arithmetic + includes() +
         Arguments{"-iquote", fs::absolute(source).parent_path(), "-c", generated, "-o", object};
}

// It needs none of the user's -I or -D: the slice holds every declaration and macro that it uses.
Arguments Toolchain::device(const std::string& generated, const std::string& object) const {
  // The PTX stays readable, so that any object can also be linked with the emulator.
  const Arguments architectures =
      options_.gpu == Gpu::kEmulated
          ? Arguments{"--no-compress", "-gencode=arch=compute_90,code=compute_90"}
          : Arguments{"--no-compress", "-gencode=arch=compute_80,code=sm_80",
                      "-gencode=arch=compute_90,code=[sm_90,compute_90]"};
  // std::array, std::pair and std::min are constexpr but not marked for the device.
  const Arguments language{"-std=c++20", "--fmad=false", "--expt-relaxed-constexpr",
                           "-Werror=cross-execution-space-call"};
  return Arguments{nvcc_, "-ccbin", host_compiler_, "-O1", "-Xcompiler=-fPIC"} + architectures +
         language + options_.device +
         Arguments{"-isystem", prefix_ / "include", "-c", generated, "-o", object};
}

Arguments Toolchain::hand_written(const std::string& generated, const std::string& object,
                                  const std::string& rule) const {
  Arguments command = device(generated, object) + Arguments{"-MMD", "-MF", rule};
  for (std::size_t i = 0; i < options_.preprocessor.size(); i += 2) {
    const std::string& flag = options_.preprocessor[i];
    if (flag == "-D" || flag == "-U") continue;  // see Options::macro_directives
    command = command + Arguments{flag == "-iquote" ? "-I" : flag, options_.preprocessor[i + 1]};
  }
  return command;
}

Arguments Toolchain::combine(const Arguments& objects, const std::string& object) const {
  return Arguments{host_compiler_, "-r", "-nostdlib", "-o", object} + objects;
}

Arguments Toolchain::link(const Arguments& inputs, const std::string& output) const {
  Arguments command = Arguments{host_compiler_} + options_.code + inputs +
                      Arguments{"-o", output, prefix_ / "lib/libhmr.a", "-pthread", "-ldl"};
  for (const fs::path library : kRuntimeLibraries) {
    command.push_back(library);
    // A library that a cluster keeps in a module's folder must be found again when the job runs.
    if (!library.string().starts_with("/usr/lib")) {
      command = command + Arguments{"-Xlinker", "-rpath", "-Xlinker", library.parent_path()};
    }
  }
  return has_cuda() ? command + cuda_libraries() : command;
}

Arguments Toolchain::cuda_libraries() const {
  // The runtime refers to the driver weakly, which alone would not draw it from the archive.
  const Arguments driver{"-Wl,--undefined=hmr_cuda_driver", prefix_ / kCudaLibrary};
  if (options_.gpu == Gpu::kEmulated) return driver + Arguments{prefix_ / kEmulatorLibrary};
  // Linked statically, the program also starts where there is no CUDA driver.
  const fs::path toolkit = nvcc_.parent_path().parent_path();
  for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu"}) {
    const fs::path cudart = toolkit / folder / "libcudart_static.a";
    if (fs::exists(cudart)) return driver + Arguments{cudart, "-ldl", "-lrt"};
  }
  return driver + Arguments{"-lcudart_static", "-ldl", "-lrt"};
}

}  // namespace hmrc
