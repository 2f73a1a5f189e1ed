#include "driver/flag_rules.hpp"

#include <iostream>
#include <map>

namespace hmrc {
namespace {

bool loosens_arithmetic(const std::string& flag) {
  if (is_any(flag, {"-mfpmath=sse", "-fdenormal-fp-math=ieee", "-ffp-eval-method=source"})) {
    return false;
  }
  return starts_with_any(
      flag,
      {"-ffast-math", "-funsafe-math-optimizations", "-fassociative-math", "-freciprocal-math",
       "-ffinite-math-only", "-fno-signed-zeros", "-fno-honor-", "-fapprox-func",
       "-fcx-limited-range", "-fcx-fortran-rules", "-ffp-model=fast", "-ffp-model=aggressive",
       "-fdenormal-fp-math=", "-ffp-eval-method=", "-mfpmath=", "-mrecip", "-mdaz-ftz"});
}

// The runtime and the kernels are compiled without these.
bool changes_types(const std::string& flag) {
  if (flag.starts_with("-fexec-charset=")) return !flag.ends_with("-8");
  return starts_with_any(flag, {"-fshort-enums", "-fshort-wchar", "-fpack-struct", "-m32", "-mx32",
                                "-funsigned-bitfields", "-mms-bitfields", "-fpcc-struct-return",
                                "-fsingle-precision-constant", "-mlong-double-64"});
}

void check_code_flags(Options& options) {
  const std::string same_results = ", so that every device gives the same result";
  Arguments kept;
  for (const std::string& flag : options.code) {
    if (changes_types(flag)) {
      throw DriverError(flag + " would give this file other types or values than HMR's runtime " +
                        "and kernels have: leave it out for sources that include HMR");
    }
    if (flag == "-Ofast") {
      warn(options, "-Ofast is taken as -O3" + same_results);
      kept.emplace_back("-O3");
    } else if (loosens_arithmetic(flag)) {
      warn(options, flag + " is ignored" += same_results);
    } else if (is_any(flag, {"-fno-exceptions", "-fno-rtti"})) {
      warn(options, flag + " is ignored, since HMR's headers cannot do without");
    } else {
      kept.push_back(flag);
    }
  }
  options.code = kept;
}

void check_library_macros(const Options& options) {
  std::map<std::string, std::string> defined;
  for (std::size_t i = 0; i < options.preprocessor.size(); i += 2) {
    const std::string& macro = options.preprocessor[i + 1];
    const std::string name = macro.substr(0, macro.find('='));
    if (options.preprocessor[i] == "-D") defined[name] = macro;
    if (options.preprocessor[i] == "-U") defined.erase(name);
  }
  const std::string why = " changes the containers that this file shares with HMR's runtime: ";
  if (defined.contains("_GLIBCXX_DEBUG")) {
    throw DriverError("-D_GLIBCXX_DEBUG" + why + "use -D_GLIBCXX_ASSERTIONS");
  }
#if defined(_GLIBCXX_USE_CXX11_ABI) && _GLIBCXX_USE_CXX11_ABI  // the runtime is built as hmrc is
  if (defined["_GLIBCXX_USE_CXX11_ABI"].ends_with("=0")) {
    throw DriverError("-D_GLIBCXX_USE_CXX11_ABI=0" + why + "leave it out");
  }
#endif
}

void check_standard(Options& options) {
  if (starts_with_any(options.standard, {"-std=c++2", "-std=gnu++2"})) return;
  if (options.wrapped.empty()) throw DriverError(options.standard + ": HMR needs C++20 or later");
  // It is the whole project's flag, and the target has asked for C++20.
  options.standard = options.standard.starts_with("-std=gnu") ? "-std=gnu++20" : "-std=c++20";
}

}  // namespace

void apply_flag_rules(Options& options) {
  check_standard(options);
  check_library_macros(options);
  check_code_flags(options);
}

void warn(const Options& options, const std::string& message) {
  if (!has(options.warnings, "-w")) std::cerr << "hmrc: warning: " << message << "\n";
}

}  // namespace hmrc
