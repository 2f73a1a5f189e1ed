#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include <hmr/core/str.hpp>
#include <hmr/runtime/compiled_regex.hpp>

namespace hmr {

// A regular expression in RE2's syntax, which matches in linear time. A lambda captures it, and its
// stage then runs on CPUs. Copies share the compiled form.
class Regex {
 public:
  explicit Regex(std::string pattern)
      : pattern_(std::move(pattern)), compiled_(detail::compile_regex(pattern_)) {}

  // Whether it matches anywhere in `text`.
  [[nodiscard]] bool matches(Str text) const { return detail::regex_matches(*compiled_, text); }

  // The part of `text` that a group has in the first match. Group 0 is the whole match.
  [[nodiscard]] std::optional<Str> extract(Str text, int group = 0) const {
    return detail::regex_group(*compiled_, text, group);
  }

  [[nodiscard]] auto hmr_fields() const { return std::tie(pattern_); }

 private:
  std::string pattern_;
  std::shared_ptr<const detail::CompiledRegex> compiled_;
};

}  // namespace hmr
