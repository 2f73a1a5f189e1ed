#include "driver/parse_flags.hpp"

#include <filesystem>

#include "driver/build_config.hpp"

namespace hmrc {
namespace {

namespace fs = std::filesystem;

// Clang stops at a flag that only g++ knows, so it gets just those that bear on the parse.
bool bears_on_parse(std::string flag) {
  if (starts_with_any(flag, {"-fno-", "-mno-"})) flag.erase(2, 3);
  if (starts_with_any(flag, {"-mavx256-", "-msse2avx", "-msseregparm"})) return false;
  return is_any(flag, {"-fsigned-char", "-funsigned-char", "-fchar8_t", "-fms-extensions",
                       "-foperator-names", "-faccess-control", "-fsized-deallocation",
                       "-fgnu-keywords", "-fdollars-in-identifiers", "-fcolor-diagnostics"}) ||
         starts_with_any(flag, {"-fconstexpr-depth=", "-fconstexpr-steps=", "-ftemplate-depth=",
                                "-fbracket-depth=", "-ferror-limit=", "-fdiagnostics-color"}) ||
         starts_with_any(flag,
                         {"-march=",  "-mcpu=",    "-msse",    "-mssse",  "-mavx",   "-mfma",
                          "-mbmi",    "-mf16c",    "-mpopcnt", "-mlzcnt", "-maes",   "-mvaes",
                          "-mpclmul", "-mvpclmul", "-msha",    "-mgfni",  "-mamx",   "-madx",
                          "-mrdrnd",  "-mrdseed",  "-mcx16",   "-mcrc32", "-mmovbe", "-mxsave"});
}

// These are copied, and their flags left out: -fopenmp would also reshape the AST.
Arguments macros_of_flags(const HostCompiler& host) {
  Arguments flags;
  for (const std::string name :
       {"__OPTIMIZE__", "__OPTIMIZE_SIZE__", "__NO_INLINE__", "_OPENMP", "_OPENACC", "_REENTRANT",
        "__PIC__", "__pic__", "__PIE__", "__pie__", "__SANITIZE_ADDRESS__", "__SANITIZE_THREAD__",
        "__SSP__", "__SSP_ALL__", "__SSP_STRONG__", "__CET__"}) {
    flags.push_back("-U" + name);
    const auto macro = host.macros.find(name);
    if (macro != host.macros.end()) flags.push_back("-D" + name + "=" += macro->second);
  }
  // Clang has these already. But only a macro from the command line is written into a slice.
  for (const auto& [name, value] : host.macros) {
    if (starts_with_any(name, {"__SSE3", "__SSSE3", "__SSE4", "__AVX", "__FMA", "__BMI", "__F16C",
                               "__POPCNT", "__LZCNT", "__AES", "__PCLMUL"})) {
      flags += {"-U" + name, "-D" + name + "=" += value};
    }
  }
  return flags;
}

// A project that is clean under g++'s -Wall -Wextra -Wconversion -Werror should stay so.
Arguments warnings_that_gcc_lacks(const Options& options) {
  Arguments flags;
  for (const std::string name :
       {"sign-conversion", "implicit-int-float-conversion", "unused-lambda-capture",
        "unused-private-field", "unused-const-variable", "unneeded-internal-declaration",
        "inconsistent-missing-override", "mismatched-tags", "missing-braces", "self-assign",
        "gnu-zero-variadic-macro-arguments", "braced-scalar-init", "unknown-attributes",
        "unqualified-std-cast-call", "vla-cxx-extension", "deprecated-copy-with-user-provided-copy",
        "unknown-pragmas"}) {
    const bool is_asked_for =
        has(options.warnings, "-W" + name) || has(options.warnings, "-Werror=" + name);
    if (!is_asked_for) flags.push_back("-Wno-" + name);
  }
  return flags;
}

bool holds_builtin_headers(const fs::path& folder) {
  return fs::exists(folder / "stdarg.h") && !fs::exists(folder / "stdio.h");
}

}  // namespace

Arguments language_flags(const Options& options, const HostCompiler& host) {
  // With __DEPRECATED, Clang warns of libstdc++'s own use of old names, as in std::stable_sort.
  Arguments flags = Arguments{options.standard, "-U__DEPRECATED"} + macros_of_flags(host);
  const std::string gcc_steps = "-fconstexpr-ops-limit=";
  if (!host.is_clang()) {
    // g++'s own limit; and its <omp.h> gives this attribute an argument, which Clang refuses.
    flags += {"-fconstexpr-steps=33554432", "-D__malloc__(...)=__malloc__"};
  }
  for (const std::string& flag : options.code) {
    if (bears_on_parse(flag) || (host.is_clang() && flag.starts_with("-fsanitize="))) {
      flags.push_back(flag);  // __has_feature tests for a sanitizer
    } else if (flag.starts_with(gcc_steps)) {
      flags.push_back("-fconstexpr-steps=" + flag.substr(gcc_steps.size()));
    } else if (flag.starts_with("-fmax-errors=")) {
      flags.push_back("-ferror-limit" + flag.substr(flag.find('=')));
    }
  }
  flags += options.warnings;
  if (!host.is_clang()) flags += warnings_that_gcc_lacks(options);
  return flags + Arguments{"-Wno-unknown-warning-option", "-Wno-unused-command-line-argument",
                           "-Wno-source-uses-openmp", "-Wno-reserved-macro-identifier"};
}

Arguments system_folder_flags(const HostCompiler& host) {
  Arguments flags{"-nostdinc", "-resource-dir", kClangResourceDir};
  const std::string builtin = fs::path(kClangResourceDir) / "include";
  Arguments replaced;  // they also hold what Clang's folder may lack, such as <omp.h>
  for (const std::string& folder : host.system_folders) {
    const bool is_builtin = holds_builtin_headers(folder);
    flags += {"-isystem", is_builtin ? builtin : folder};
    if (is_builtin) replaced += {"-idirafter", folder};
  }
  // Eigen is a library even if -I names its folder.
  for (const std::string prefix : {"Eigen/", "eigen3/", "unsupported/Eigen/"}) {
    flags.push_back("--system-header-prefix=" + prefix);
  }
  return flags + Arguments{"-isystem", builtin} + replaced;
}

}  // namespace hmrc
