// The words that text files have for truth values and for missing values, in any case. The readers
// on CPUs and on GPUs share them.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace hmr::detail {

// `words` are in lower case, and each is followed by a blank.
constexpr bool is_among(std::string_view text, const char* words) {
  std::size_t matched = 0;  // or past the text's end, once the current word differs from it
  for (; *words != '\0'; ++words) {
    if (*words == ' ') {
      if (matched == text.size()) return true;
      matched = 0;
    } else {
      const char c = matched < text.size() ? text[matched] : ' ';
      matched =
          (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == *words ? matched + 1 : text.size() + 1;
    }
  }
  return false;
}

constexpr bool is_word_for_absent(std::string_view text) {
  return text.empty() || is_among(text, "na n/a #n/a null none \\n ");
}

constexpr std::optional<bool> parse_bool(std::string_view text) {
  if (is_among(text, "1 true yes t y ")) return true;
  if (is_among(text, "0 false no f n ")) return false;
  return std::nullopt;
}

}  // namespace hmr::detail
