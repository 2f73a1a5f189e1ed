#include "emit/file_constants.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::string text_of(const PredicateNode& node) {
  constexpr std::array kKinds{"kAll",     "kAny",     "kEqual",      "kLess",     "kAtMost",
                              "kGreater", "kAtLeast", "kStartsWith", "kEndsWith", "kContains"};
  return fmt::format("{{::hmr::detail::PredicateNode::{}, {}, {}, {}, {}, {}}}",
                     kKinds.at(node.kind), node.children, node.is_negated, node.column, node.step,
                     node.operand);
}

// Adds the definitions of a flow's arrays to `tables`, and returns the statement that looks it up.
// An array is inline and is named by its content, because the linker merges the stages of all files
// that refer to it.
std::string add_flow(const StageFlow& flow, std::set<std::string>& tables) {
  const auto add = [&](std::string_view type, std::string_view role, const auto& elements) {
    if (elements.empty()) return std::string("nullptr");
    const std::string content = fmt::format("{}", fmt::join(elements, ", "));
    std::string name =
        fmt::format("hmr_{}_{:x}", role, XXH3_64bits(content.data(), content.size()));
    tables.insert(fmt::format("inline constexpr {} {}[] = {{{}}};\n", type, name, content));
    return name;
  };
  std::vector<std::string> nodes;
  if (!flow.predicate.is_constant()) {
    std::ranges::transform(flow.predicate.nodes, std::back_inserter(nodes), text_of);
  }
  const std::string reads = add("bool", "reads", flow.reads);
  const std::string sources = add("int", "sources", flow.sources);
  const std::string predicate = add("::hmr::detail::PredicateNode", "predicate", nodes);
  return fmt::format(
      "    if (hmr_shape == {:#x}U && hmr_columns == {:#x}U) return {{{}, {}, {}, {}, {}}};\n",
      flow.shape, flow.columns, reads, sources, flow.sources.size(), predicate, flow.is_pure);
}

std::string specialization(std::uint64_t kernel_key, const std::string& tables,
                           const std::string& other_members) {
  return fmt::format(R"(#include <hmr/core/file_constants.hpp>
{}template <class Dependent>
struct hmr::detail::FileConstants<Dependent, void> {{
  static constexpr unsigned long long kKernelKey = {:#x};
{}}};
)",
                     tables, kernel_key, other_members);
}

}  // namespace

std::string host_constants(const Program& program, std::uint64_t kernel_key,
                           hmr::CpuVariant widest) {
  std::string commutes = "false";
  for (const Lambda& lambda : program.lambdas) {
    if (lambda.commutes) commutes += fmt::format(" || hmr_place == {:#x}U", lambda.site);
  }
  std::set<std::string> tables;
  std::string flows;
  for (const StageFlow& flow : program.flows) flows += add_flow(flow, tables);
  return specialization(
      kernel_key, fmt::format("{}", fmt::join(tables, "")),
      fmt::format(
          "  static constexpr unsigned long long kTextKey = {:#x};\n"
          "  static constexpr CpuVariant kWidestVariant{{{}}};\n"
          "  static constexpr bool commutes(unsigned long long hmr_place) {{ return {}; }}\n"
          "  static constexpr StageFlow flow_of([[maybe_unused]] unsigned long long hmr_shape,\n"
          "                                     [[maybe_unused]] unsigned long long hmr_columns) "
          "{{\n"
          "{}    return {{}};\n  }}\n",
          text_key(program), static_cast<int>(widest), commutes, flows));
}

std::string device_constants(std::uint64_t kernel_key) {
  return specialization(kernel_key, "", "");
}

}  // namespace hmrc
