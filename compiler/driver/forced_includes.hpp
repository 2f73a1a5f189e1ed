// Turns -include into source text, so that such a header is rewritten and sliced as any other.
#pragma once

#include <string>

#include "driver/options.hpp"

namespace hmrc {

// The file to parse: `source` itself, or a new one at `stem` that includes the headers and then it.
std::string with_forced_includes(const Options& options, const std::string& source,
                                 const std::string& stem);

}  // namespace hmrc
