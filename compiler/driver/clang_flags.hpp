// The flags that hmrc has no rule of its own for, looked up in the table of Clang's driver. That
// has nearly all of g++'s too.
#pragma once

#include <cstddef>
#include <optional>

#include "driver/arguments.hpp"

namespace hmrc {

struct KnownFlag {
  std::size_t words;    // that it takes of the command line
  Arguments canonical;  // as -std=c++23 for "--std c++23", or -O2 for --optimize=2
};

// Looks up the flag that `words` start with. Returns nothing if Clang does not know it.
std::optional<KnownFlag> look_up_flag(const Arguments& words);

}  // namespace hmrc
