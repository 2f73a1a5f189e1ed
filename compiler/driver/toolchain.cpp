#include "driver/toolchain.hpp"

#include <cstdlib>
#include <utility>

#include "driver/build_config.hpp"
#include "driver/dependency_file.hpp"
#include "driver/flag_rules.hpp"
#include "driver/parse_flags.hpp"
#include "driver/process.hpp"

namespace hmrc {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRuntimeLibrary = "lib/libhmr.a";
constexpr const char* kCudaLibrary = "lib/libhmr_cuda.a";
constexpr const char* kEmulatorLibrary = "lib/libhmr_emulator.a";

// Measured on the word count: precompiling adds about 1 s to Clang's parse and saves 1.3 s a use.
// With g++ it takes 4.5 s, and saves 1 s a use.
constexpr unsigned kClangBreakEven = 2;
constexpr unsigned kHostBreakEven = 4;

fs::path find_nvcc(const Options& options) {
  if (options.gpu == Gpu::kNone) return {};
  if (const auto found = find_program(options.nvcc.empty() ? "nvcc" : options.nvcc)) {
    return fs::canonical(*found);
  }
  if (!options.nvcc.empty()) throw DriverError("cannot find " + options.nvcc + " (see --nvcc)");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* toolkit = std::getenv(variable);
    if (toolkit != nullptr && fs::exists(fs::path(toolkit) / "bin/nvcc")) {
      return fs::canonical(fs::path(toolkit) / "bin/nvcc");
    }
  }
  return {};
}

std::string why_no_cuda(const fs::path& nvcc, const fs::path& library) {
  if (nvcc.empty()) return "nvcc, which is neither on the PATH nor in $CUDA_HOME/bin";
  if (*kCudaMajor == 0 || !fs::exists(library)) {
    return library.string() + ": build all of HMR, with nvcc on the PATH";
  }
  const std::string major = kCudaMajor;
  if (ask({nvcc, "--version"}).output.find("release " + major + ".") == std::string::npos) {
    return "CUDA " + major + ", as HMR was built with, but " + nvcc.string() + " is of another";
  }
  return "";
}

void require_file(const fs::path& file, const std::string& remedy) {
  if (!fs::exists(file)) throw DriverError(file.string() + " is missing: " + remedy);
}

// Without the quotes, nvcc would cut it at commas and blanks.
std::string for_nvccs_compiler(const std::string& flag) { return "-Xcompiler=\"" + flag + "\""; }

}  // namespace

Toolchain::Toolchain(const Options& options, fs::path prefix)
    : options_(options),
      prefix_(std::move(prefix)),
      host_(ask_host_compiler(options)),
      header_cache_(options, host_, prefix_),
      nvcc_(find_nvcc(options)),
      why_no_cuda_(why_no_cuda(nvcc_, prefix_ / kCudaLibrary)) {}

void Toolchain::check() const {
  const std::string keep_together = "hmrc looks for include/ and lib/ beside its own bin/";
  require_file(prefix_ / "include/hmr/hmr.hpp", keep_together);
  require_file(fs::path(kClangResourceDir) / "include/stddef.h",
               "install the built-in headers of the Clang that HMR was built with");
  if (!options_.compile_only && options_.emit_dir.empty()) {
    require_file(prefix_ / kRuntimeLibrary, keep_together);
    for (const char* library : kRuntimeLibraries) {
      require_file(library, "HMR's runtime was built against it, so install it or rebuild HMR");
    }
  }
  if (has_cuda()) check_architectures(options_.architectures, nvcc_);
  for (const std::string flag : {"-fwrapv", "-fno-strict-overflow"}) {
    if (has_cuda() && has(options_.code, flag)) {
      warn(options_, flag + " does not hold in kernels, where signed overflow stays undefined");
    }
  }
}

bool Toolchain::has_cuda() const { return why_no_cuda_.empty(); }

void Toolchain::require_cuda() const {
  const bool emulated = options_.gpu == Gpu::kEmulated;
  const std::string needs = emulated ? "--gpu=emulated needs " : "--gpu=cuda needs ";
  if (!has_cuda()) throw DriverError(needs + why_no_cuda_);
  if (emulated && !options_.compile_only) {
    require_file(prefix_ / kEmulatorLibrary, "build all of HMR, with nvcc on the PATH");
  }
}

// As system headers, they are never rewritten and give no warnings. To name a folder that is one
// already, such as /usr/include, would put it before the C++ library's and break #include_next.
Arguments Toolchain::own_headers() const {
  const std::string folder = prefix_ / "include";
  return host_.searches(folder) ? Arguments() : Arguments{"-isystem", folder};
}

Arguments Toolchain::dependencies(const std::string& target) const {
  const auto rule = options_.dependency_file(target);
  if (!rule) return {};
  Arguments flags = options_.dependencies + Arguments{"-MF", *rule};
  if (!has(flags, "-MT") && !has(flags, "-MQ")) flags += {"-MQ", target};
  return flags;
}

// They come last, so that a program may name the same MPI's folders, or another's. HMR is not
// linked with MPI's C++ bindings.
Arguments Toolchain::mpi_headers() const {
  Arguments flags{"-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"};
  for (const std::string folder : kMpiIncludeFolders) {
    if (!folder.empty() && !host_.searches(folder)) flags += {"-idirafter", folder};
  }
  return flags;
}

Arguments Toolchain::c_flags() const {
  return Arguments{options_.c_standard} + Arguments(kDislibFlags.begin(), kDislibFlags.end()) +
         mpi_headers();
}

Arguments Toolchain::c(const std::string& source, const std::string& object,
                       const std::string& target) const {
  Arguments command = Arguments{host_.path, "-O2"} + c_flags() + options_.platform +
                      options_.warnings + options_.code + options_.preprocessor + own_headers() +
                      dependencies(target);
  for (const std::string& header : options_.forced_includes) command += {"-include", header};
  return command + Arguments{"-c", "-x", "c", source, "-o", object};
}

Arguments Toolchain::clang_flags() const {
  return Arguments{kClang, "-fsyntax-only"} + language_flags(options_, host_) +
         options_.preprocessor + own_headers() + system_folder_flags(host_) + mpi_headers();
}

Arguments Toolchain::analysis(const std::string& source, const std::string& target) const {
  Arguments command = clang_flags() + Arguments{"-DHMR_ANALYSIS"};
  if (header_cache_.suits(source)) {
    HeaderRecipe recipe{command, kClangBreakEven, precompile_header};
    // System headers give no warnings, so one entry serves whichever warnings are asked for.
    std::erase_if(recipe.command,
                  [](auto& flag) { return flag == "-w" || flag.starts_with("-W"); });
    if (const auto header = header_cache_.find(recipe))
      command += {"-include-pch", *header + ".gch"};
  }
  return command + dependencies(target) + Arguments{"-x", "c++", source};
}

Arguments Toolchain::host(const std::string& source, const std::string& generated,
                          const std::string& object) const {
  Arguments command = options_.launcher + host_flags();
  // The generated file lies elsewhere, but the source's own folder must still be searched first.
  command.insert(command.begin() + std::ssize(options_.launcher) + 1,
                 {"-iquote", fs::absolute(source).parent_path()});
  command.front() = find_program(command.front()).value_or(command.front());
  return command + host_precompiled_header(source) + side_files(options_.target_of(source)) +
         Arguments{"-c", generated, "-o", object};
}

Arguments Toolchain::host_parse(const std::string& source, const std::string& generated) const {
  return clang_flags() + Arguments{"-w", "-iquote", fs::absolute(source).parent_path(), generated};
}

Arguments Toolchain::host_precompiled_header(const std::string& source) const {
  // A compiler cache would refuse the command, and some flags read or write files of their own.
  const bool uses_other_files = std::ranges::any_of(options_.code, [](const std::string& flag) {
    return flag.ends_with("-coverage") ||
           starts_with_any(flag,
                           {"-fprofile", "-fplugin", "-save-temps", "-specs", "-gsplit-dwarf"});
  });
  if (!options_.launcher.empty() || uses_other_files || !header_cache_.suits(source)) return {};
  const auto run_quietly = [](const Arguments& whole) { return ask(whole).succeeded; };
  Arguments command = host_flags();
  // Only the last -O counts. Without the others, -O2 shares the entry of the default flags.
  const auto is_level = [](const std::string& flag) { return flag.starts_with("-O"); };
  const std::string level = *std::ranges::find_if(command.rbegin(), command.rend(), is_level);
  std::erase_if(command, is_level);
  command.push_back(level);
  // The cache must see in which folder each header was found, and g++ would resolve links.
  if (!host_.is_clang()) command.emplace_back("-fno-canonical-system-headers");
  const auto header = header_cache_.find({command, kHostBreakEven, run_quietly});
  if (!header) return {};
  if (host_.is_clang()) return {"-include-pch", *header + ".gch"};
  return {"-include", *header};
}

Arguments Toolchain::host_flags() const {
  Arguments command{host_.path, options_.standard, "-O2", "-w"};
  // Some of these also turn an error off, as -Wno-narrowing does.
  for (const std::string& flag : options_.warnings) {
    if (flag.starts_with("-Wno-") && !flag.starts_with("-Wno-error")) command.push_back(flag);
  }
  if (!host_.is_clang()) {
    // Below -O3, g++ vectorizes only loops whose length it knows.
    command.emplace_back("-fvect-cost-model=dynamic");
    // As memset and memcpy, short loops would write in pieces that a vector's load must wait for.
    command.emplace_back("-fno-tree-loop-distribute-patterns");
  }
  // Last, since results must not depend on the device: no fused multiply-adds, here or in a link.
  const Arguments arithmetic{"-fopenmp-simd", "-fno-math-errno", "-fno-trapping-math",
                             "-ffp-contract=off", "-fno-lto"};
  return command + options_.platform + options_.code + arithmetic + options_.preprocessor +
         own_headers() + mpi_headers();
}

// They would be named after the host's object, which may be a scratch file.
Arguments Toolchain::side_files(const std::string& target) const {
  Arguments flags;
  if (const auto rule = options_.dependency_file(target); rule && fs::is_regular_file(*rule)) {
    flags = {has(options_.dependencies, "-MD") ? "-MD" : "-MMD", "-MF", host_rule_for(*rule)};
    // It adds the files in a precompiled header to the rule. Without a rule, it crashes g++ 12.
    if (!host_.is_clang() && options_.launcher.empty()) flags.emplace_back("-fpch-deps");
  }
  if (has(options_.code, "-gsplit-dwarf")) flags.emplace_back("-gno-split-dwarf");
  const bool counts = std::ranges::any_of(options_.code, [](const std::string& flag) {
    return flag.ends_with("-coverage") || flag.starts_with("-fprofile-");
  });
  if (!counts || !options_.compile_only) return flags;
  const std::string stem = fs::absolute(target).replace_extension();
  if (!host_.is_clang()) return flags + Arguments{"-dumpbase", stem};
  if (!has(options_.code, "--coverage") && !has(options_.code, "-ftest-coverage")) return flags;
  return flags + Arguments{"-Xclang", "-coverage-notes-file", "-Xclang", stem + ".gcno",
                           "-Xclang", "-coverage-data-file",  "-Xclang", stem + ".gcda"};
}

// It needs none of the user's -I or -D: the slice holds every declaration and macro that it uses.
Arguments Toolchain::device(const std::string& generated, const std::string& object) const {
  const Arguments architectures =
      architecture_flags(options_.architectures, options_.gpu == Gpu::kEmulated);
  // std::array, std::pair and std::min are constexpr but not marked for the device.
  Arguments language{"-std=c++20", "--fmad=false", "--expt-relaxed-constexpr",
                     "-Werror=cross-execution-space-call"};
  // nvcc has no flag for the sign of char, but its front ends have.
  if (std::ranges::any_of(options_.code,
                          [](auto& flag) { return flag.ends_with("signed-char"); })) {
    const std::string sign = host_.macros.contains("__CHAR_UNSIGNED__") ? "unsigned" : "signed";
    language += {"-Xcompiler=-f" + sign + "-char", "-Xcicc=--" + sign + "_chars",
                 "-Xcudafe=--" + sign + "_chars"};
  }
  if (!host_.macros.contains("__OPTIMIZE__")) language.emplace_back("-U__OPTIMIZE__");
  for (const std::string& flag : options_.platform) language.push_back(for_nvccs_compiler(flag));
  // By default there are two virtual architectures, and nvcc can compile both at once.
  return Arguments{nvcc_, "--threads=2", "-ccbin", host_.path, "-O1", "-Xcompiler=-fPIC"} +
         architectures + language + options_.device + own_headers() +
         Arguments{"-c", generated, "-o", object};
}

Arguments Toolchain::hand_written(const std::string& generated, const std::string& object,
                                  const std::string& rule) const {
  Arguments command = device(generated, object) + Arguments{"-MMD", "-MF", rule};
  for (std::size_t i = 0; i < options_.preprocessor.size(); i += 2) {
    const std::string& flag = options_.preprocessor[i];
    if (flag == "-D" || flag == "-U") continue;  // see Options::macro_directives
    command +=
        {flag == "-I" || flag == "-iquote" ? "-I" : "-isystem", options_.preprocessor[i + 1]};
  }
  return command;
}

Arguments Toolchain::combine(const Arguments& objects, const std::string& object) const {
  return Arguments{host_.path, "-r", "-nostdlib", "-o", object} + options_.platform + objects;
}

Arguments Toolchain::link(const Arguments& inputs, const std::string& output) const {
  Arguments command = Arguments{host_.path} + options_.platform + options_.code + inputs +
                      Arguments{"-o", output, prefix_ / kRuntimeLibrary, "-pthread", "-ldl"};
  for (const fs::path library : kRuntimeLibraries) {
    command.push_back(library);
    // A library that a cluster keeps in a module's folder must be found again when the job runs.
    // It may also need a newer C++ library from there, as conda's do.
    if (const std::string folder = library.parent_path(); !folder.starts_with("/usr/lib")) {
      command += {"-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder};
    }
  }
  if (const fs::path plugins = prefix_ / "lib/hmr"; fs::exists(plugins)) {
    command += {"-Xlinker", "-rpath", "-Xlinker", plugins};
  }
  return has_cuda() ? command + cuda_libraries() : command;
}

Arguments Toolchain::list_macros(const std::string& source) const {
  Arguments command = Arguments{host_.path, options_.standard, "-w", "-E", "-dM"} +
                      options_.platform + options_.code + options_.preprocessor + own_headers() +
                      mpi_headers();
  for (const std::string& header : options_.forced_includes) command += {"-include", header};
  return command + Arguments{"-x", "c++", source};
}

Arguments Toolchain::host_alone() const {
  const Arguments language = options_.has_c_source() ? c_flags() + Arguments{"-x", "c"}
                                                     : Arguments{options_.standard} + mpi_headers();
  return Arguments{host_.path, "-O2"} + language + options_.compiler_flags + own_headers();
}

Arguments Toolchain::cuda_libraries() const {
  // The runtime refers to the driver weakly, which alone would not draw it from the archive.
  const Arguments driver{"-Wl,--undefined=hmr_cuda_driver", prefix_ / kCudaLibrary};
  if (options_.gpu == Gpu::kEmulated) return driver + Arguments{prefix_ / kEmulatorLibrary};
  // Linked statically, the program also starts where there is no CUDA driver.
  const fs::path toolkit = nvcc_.parent_path().parent_path();
  for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu", "targets/x86_64-linux/lib"}) {
    const fs::path cudart = toolkit / folder / "libcudart_static.a";
    if (fs::exists(cudart)) return driver + Arguments{cudart, "-ldl", "-lrt"};
  }
  return driver + Arguments{"-lcudart_static", "-ldl", "-lrt"};
}

}  // namespace hmrc
