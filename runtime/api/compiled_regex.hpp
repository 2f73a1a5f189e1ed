// The calls behind hmr::Regex, which keep RE2's headers out of programs. Any thread may call them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hmr::detail {

struct CompiledRegex;

// Throws if the pattern is not valid.
std::shared_ptr<const CompiledRegex> compile_regex(const std::string& pattern);
bool regex_matches(const CompiledRegex& regex, std::string_view text);
// Throws if the pattern has no such group.
std::optional<std::string_view> regex_group(const CompiledRegex& regex, std::string_view text,
                                            int group);

}  // namespace hmr::detail
