#include <hmr/runtime/compiled_regex.hpp>

#include <fmt/format.h>
#include <re2/re2.h>

#include <vector>

#include <hmr/runtime/error.hpp>

#include "base/fault.hpp"

namespace hmr::detail {

struct CompiledRegex {
  explicit CompiledRegex(const std::string& pattern) : program(pattern, RE2::Quiet) {}

  RE2 program;
};

std::shared_ptr<const CompiledRegex> compile_regex(const std::string& pattern) {
  auto regex = std::make_shared<const CompiledRegex>(pattern);
  if (regex->program.ok()) return regex;
  throw Error(
      fmt::format("hmr::Regex: {} is not valid: {}", in_quotes(pattern), regex->program.error()));
}

bool regex_matches(const CompiledRegex& regex, std::string_view text) {
  return RE2::PartialMatch({text.data(), text.size()}, regex.program);
}

std::optional<std::string_view> regex_group(const CompiledRegex& regex, std::string_view text,
                                            int group) {
  const RE2& program = regex.program;
  if (group < 0 || group > program.NumberOfCapturingGroups()) {
    throw Error(fmt::format("hmr::Regex: {} has no group {}", in_quotes(program.pattern()), group));
  }
  static thread_local std::vector<re2::StringPiece> groups;
  groups.resize(group + 1);
  // RE2 gives a null pointer for a group that took no part, so an empty text must not have one.
  const re2::StringPiece subject(text.empty() ? "" : text.data(), text.size());
  const bool is_found =
      program.Match(subject, 0, text.size(), RE2::UNANCHORED, groups.data(), group + 1);
  if (!is_found || groups[group].data() == nullptr) return std::nullopt;
  return std::string_view(groups[group].data(), groups[group].size());
}

}  // namespace hmr::detail
