#pragma once

#include <stdexcept>
#include <string>

namespace hmr {

// The exception that a job throws, on all ranks at once. If nothing catches it, its message is
// printed once and the program exits with status 1.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, const std::string& where = {})
      : std::runtime_error(what), where_(where) {}

  // If the exception came from a lambda, returns that lambda's line and, if known, the record's
  // location. Otherwise it is empty.
  [[nodiscard]] const char* where() const noexcept { return where_.what(); }

 private:
  std::runtime_error where_;  // a string whose copy cannot throw
};

}  // namespace hmr
