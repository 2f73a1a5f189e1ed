#pragma once

#include <stdexcept>
#include <string>

namespace hmr {

// What a job throws, on every rank alike. If nobody catches it, its message is printed once and
// the program exits with status 1.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, const std::string& where = {})
      : std::runtime_error(what), where_(where) {}

  // For an exception that left a lambda: that lambda's line and, if known, the record's place.
  // Otherwise empty, because what() says it all.
  [[nodiscard]] const char* where() const noexcept { return where_.what(); }

 private:
  std::runtime_error where_;  // a string whose copy cannot throw
};

}  // namespace hmr
