#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <hmr/abi/cpu_variant.hpp>

#include "analysis/analyze.hpp"
#include "driver/arguments.hpp"
#include "driver/gpu_architectures.hpp"

namespace hmrc {

enum class Gpu : std::uint8_t { kAuto, kCuda, kEmulated, kNone };

// When <hmr/hmr.hpp> is precompiled. See header_cache.hpp.
enum class Precompiling : std::uint8_t { kAuto, kAlways, kNever };

// A source, or anything else for the linker. Their order matters to it.
struct LinkItem {
  enum class Kind : std::uint8_t { kCxx, kC, kForLinker };

  std::string text;
  Kind kind = Kind::kForLinker;
};

// The command line, sorted by the tool that each flag is for.
struct Options {
  Gpu gpu = Gpu::kAuto;
  Architectures architectures;
  hmr::CpuVariant widest_variant = hmr::CpuVariant::kAvx512;
  Vectorizing vectorizing;
  Precompiling precompiling = Precompiling::kAuto;
  std::string output;
  std::string emit_dir;
  std::string host_compiler;
  std::string nvcc;
  Arguments struct_arguments;  // all that follows --struct
  bool compile_only = false;
  bool syntax_only = false;
  bool makes_no_object = false;  // as with -E, -M and -dumpversion
  bool verbose = false;
  bool full_errors = false;
  bool keeps_files = false;
  bool wants_help = false;
  bool wants_version = false;
  bool wants_doctor = false;

  Arguments wrapped;         // the command after `--`, as it was given
  Arguments launcher;        // its words before the compiler, such as ccache
  Arguments compiler_flags;  // all that is not hmrc's own, in order

  Arguments preprocessor;  // pairs of a flag and its value, for every compiler
  Arguments forced_includes;
  std::string standard = "-std=gnu++20";
  std::string c_standard = "-std=gnu17";
  Arguments warnings;      // for Clang, which sees the user's text as it is written
  Arguments dependencies;  // -M..., likewise
  Arguments platform;      // what chooses the system's headers and tools, such as --sysroot
  Arguments code;          // for the host compiler, also when it links
  Arguments device;        // for nvcc
  std::vector<LinkItem> link;

  [[nodiscard]] bool requires_kernels() const { return gpu == Gpu::kCuda || gpu == Gpu::kEmulated; }
  [[nodiscard]] Arguments sources() const;
  [[nodiscard]] bool has_c_source() const;
  // The object or the program that a source ends in.
  [[nodiscard]] std::string target_of(const std::string& source) const;
  // Where the rule for `target` is to be written, if anywhere.
  [[nodiscard]] std::optional<std::string> dependency_file(const std::string& target) const;
  // -D and -U as lines of source, since nvcc would cut a flag at its commas.
  [[nodiscard]] std::string macro_directives() const;
};

Options parse_options(const Arguments& arguments);

// Throws unless there is something to build, and it can be read.
void check_files(const Options& options);

extern const char* const kUsage;

}  // namespace hmrc
