#pragma once

#include <cstddef>
#include <string_view>

#include <hmr/core/portable.hpp>
#include <hmr/core/str.hpp>

namespace hmr {
namespace detail {

// Where the UTF-8 character that starts at `at` ends.
HMR_PORTABLE inline std::size_t end_of_character(Str text, std::size_t at) {
  for (++at; at < text.size() && (text[at] & 0xc0) == 0x80;) ++at;
  return at;
}

HMR_PORTABLE inline bool like_any_pattern(Str text, Str pattern, char escape) {
  const auto is_escape = [&](std::size_t at) { return escape != '\0' && pattern[at] == escape; };
  std::size_t in_text = 0;
  std::size_t in_pattern = 0;
  // Only the last % so far ever has to take more text. These are where it ends on both sides.
  std::size_t after_percent = Str::npos;
  std::size_t taken = 0;
  while (in_pattern < pattern.size() || in_text < text.size()) {
    const bool has_next = in_pattern < pattern.size();
    const bool is_escaped = has_next && is_escape(in_pattern);
    if (is_escaped)
      detail::require(++in_pattern < pattern.size(), "like: the pattern ends with its escape");
    const bool has_both = has_next && in_text < text.size();
    if (has_next && !is_escaped && pattern[in_pattern] == '%') {
      after_percent = in_pattern + 1;
      if (after_percent == pattern.size()) return true;
      taken = in_text;
    } else if (has_both && !is_escaped && pattern[in_pattern] == '_') {
      in_text = detail::end_of_character(text, in_text);
      ++in_pattern;
      continue;
    } else if (has_both && pattern[in_pattern] == text[in_text]) {
      ++in_text;
      ++in_pattern;
      continue;
    } else if (after_percent != Str::npos && taken < text.size()) {
      taken = detail::end_of_character(text, taken);
    } else {
      return false;
    }
    // The % takes all text up to the next place that has the plain characters which follow it.
    for (in_pattern = after_percent; in_pattern < pattern.size(); ++in_pattern) {
      if (pattern[in_pattern] == '%' || pattern[in_pattern] == '_' || is_escape(in_pattern)) break;
    }
    taken = text.find({pattern.data() + after_percent, in_pattern - after_percent}, taken);
    if (taken == Str::npos) return false;
    in_text = taken + in_pattern - after_percent;
  }
  return true;
}

// For a pattern that follows a %, and whose only wildcards are %. It is unrolled for kParts parts,
// so that the compiler takes a literal pattern apart and searches for constants.
template <int kParts>
inline bool has_parts_in_order(Str text, std::string_view pattern) {
  const std::size_t percent = pattern.find('%');
  if (percent == Str::npos) return text.ends_with(pattern);
  const std::size_t found = text.find(pattern.substr(0, percent));
  if (found == Str::npos) return false;
  if constexpr (kParts > 1) {
    return has_parts_in_order<kParts - 1>(text.substr(found + percent),
                                          pattern.substr(percent + 1));
  } else {
    return like_any_pattern(text.substr(found + percent), pattern.substr(percent), '\0');
  }
}

}  // namespace detail

// SQL's LIKE. In the pattern, % stands for any text and _ for one UTF-8 character. The character
// after an `escape` stands for itself.
HMR_PORTABLE inline bool like(Str text, Str pattern, char escape = '\0') {
#ifndef __CUDACC__
  const std::string_view view = pattern;
  const std::size_t percent = view.find('%');
  if (escape == '\0' && percent != Str::npos && view.find('_') == Str::npos) {
    return text.starts_with(view.substr(0, percent)) &&
           detail::has_parts_in_order<3>(text.substr(percent), view.substr(percent + 1));
  }
#endif
  return detail::like_any_pattern(text, pattern, escape);
}

}  // namespace hmr
