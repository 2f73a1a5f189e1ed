#include "driver/pass_through.hpp"

#include <fstream>

#include "driver/process.hpp"
#include "driver/toolchain.hpp"

namespace hmrc {
namespace {

namespace fs = std::filesystem;

bool names_hmr(const std::string& source) {
  std::ifstream in(source);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with("#include <hmr/")) return true;
  }
  return false;
}

// Only the preprocessor can tell whether a header includes it. If that fails, Clang will say why.
bool includes_hmr(const Options& options, const std::string& source, const fs::path& prefix) {
  if (names_hmr(source)) return true;
  const Answer macros = ask(Toolchain(options, prefix).list_macros(source));
  return !macros.succeeded || macros.output.find("#define HMR_FN ") != std::string::npos;
}

}  // namespace

std::optional<Arguments> pass_through(const Options& options, const fs::path& prefix) {
  if (options.wrapped.empty()) {
    if (!options.makes_no_object) return std::nullopt;
    return Toolchain(options, prefix).host_alone();
  }
  const auto uses_hmr = [&](const auto& source) { return includes_hmr(options, source, prefix); };
  if (!options.makes_no_object && std::ranges::any_of(options.sources(), uses_hmr)) {
    return std::nullopt;
  }
  Arguments command = options.wrapped;
  const auto program = find_program(command.front());
  if (!program) throw DriverError("cannot find " + command.front());
  command.front() = *program;
  return command;
}

}  // namespace hmrc
