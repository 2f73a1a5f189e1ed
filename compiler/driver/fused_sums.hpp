// The vectorizer of g++ 12 ignores -ffp-contract=off in one case. Where it finds a * b - c beside
// d * e + f, as in a complex product or a rotation, it fuses them into one instruction, which
// rounds differently than a GPU does. No flag turns off only that, so hmrc looks for the
// instruction.
#pragma once

#include <string>

#include "driver/host_compiler.hpp"

namespace hmrc {

// Returns whether `object` must be compiled again without the vectorizer.
bool has_fused_sums(const HostCompiler& compiler, const std::string& object);

}  // namespace hmrc
