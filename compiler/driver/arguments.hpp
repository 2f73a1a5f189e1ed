// Command lines, and the helpers with which the driver inspects them.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hmrc {

using Arguments = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

// A mistake on the command line, or a tool that is missing or has failed.
class DriverError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline Arguments& operator+=(Arguments& first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Arguments operator+(Arguments first, const Arguments& second) { return first += second; }

inline bool has(const Arguments& flags, std::string_view flag) {
  return std::ranges::find(flags, flag) != flags.end();
}

inline bool is_any(std::string_view text, Names names) {
  return std::ranges::find(names, text) != names.end();
}

inline bool starts_with_any(std::string_view text, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

}  // namespace hmrc
