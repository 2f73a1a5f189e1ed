// The value that a filter compares a column with.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace hmr::detail {

// The number `units * num / den`. An integer, a decimal, a date and a time are all of this form.
struct ExactNumber {
  std::int64_t units = 0;
  std::int64_t num = 1;
  std::int64_t den = 1;
};

// It is empty if the value is of no kind that a scan can compare. A char is a text of one byte.
struct Operand {
  std::variant<std::monostate, ExactNumber, double, std::string> value{};
};

}  // namespace hmr::detail
