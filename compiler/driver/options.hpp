#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace hmrc {

using Arguments = std::vector<std::string>;

// A mistake on the command line, or a tool that is missing or has failed.
class DriverError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Gpu : std::uint8_t { kAuto, kCuda, kEmulated, kNone };

// A source, or anything else for the linker. Their order matters to it.
struct LinkItem {
  std::string text;
  bool is_source;
};

// The command line, sorted by the tool that each flag is for.
struct Options {
  Gpu gpu = Gpu::kAuto;
  std::string output;
  std::string emit_dir;
  std::string host_compiler;
  bool compile_only = false;
  bool verbose = false;
  bool wants_help = false;
  bool wants_version = false;

  Arguments preprocessor;  // for every compiler
  std::string standard = "-std=gnu++20";
  Arguments warnings;      // for Clang, which sees the user's text as it is written
  Arguments dependencies;  // -M..., likewise
  Arguments code;          // for the host compiler, also when it links
  Arguments device;        // for nvcc
  std::vector<LinkItem> link;

  [[nodiscard]] bool requires_kernels() const { return gpu == Gpu::kCuda || gpu == Gpu::kEmulated; }
  [[nodiscard]] Arguments sources() const;
  // Where the rule for `target` is to be written, if anywhere.
  [[nodiscard]] std::optional<std::string> dependency_file(const std::string& target) const;
  // -D and -U as lines of source, since nvcc would cut a flag at its commas.
  [[nodiscard]] std::string macro_directives() const;
};

Options parse_options(std::span<const std::string> arguments);

extern const char* const kUsage;

}  // namespace hmrc
