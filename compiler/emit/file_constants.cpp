#include "emit/file_constants.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hmrc {
namespace {

// The hash identifies stored checkpoints, so it must not depend on paths or on how hmrc was built.
std::uint64_t text_key(const Program& program) {
  std::uint64_t hash = 0;
  const auto add = [&](std::string_view text) {
    hash = XXH3_64bits_withSeed(text.data(), text.size(), hash);
  };
  for (const SourceFile& file : program.files) {
    if (!file.is_system || file.has_marks) add(file.text);
  }
  for (const Macro& macro : program.macros) {
    if (!macro.place) add(macro.definition);
  }
  return hash;
}

std::string specialization(std::uint64_t kernel_key, const std::string& other_members) {
  return fmt::format(R"(#include <hmr/core/file_constants.hpp>
template <class Dependent>
struct hmr::detail::FileConstants<Dependent, void> {{
  static constexpr unsigned long long kKernelKey = {:#x};
{}}};
)",
                     kernel_key, other_members);
}

}  // namespace

std::string host_constants(const Program& program, std::uint64_t kernel_key) {
  std::string commutes = "false";
  for (const Lambda& lambda : program.lambdas) {
    if (lambda.commutes) commutes += fmt::format(" || hmr_place == {:#x}U", lambda.site);
  }
  return specialization(
      kernel_key,
      fmt::format(
          "  static constexpr unsigned long long kTextKey = {:#x};\n"
          "  static constexpr bool commutes(unsigned long long hmr_place) {{ return {}; }}\n",
          text_key(program), commutes));
}

std::string device_constants(std::uint64_t kernel_key) { return specialization(kernel_key, ""); }

}  // namespace hmrc
