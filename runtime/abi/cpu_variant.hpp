// The instruction sets that a stage is compiled for, from the narrowest to the widest. This header
// includes no system header, since <hmr/core/file_constants.hpp> may not.
#pragma once

namespace hmr {

enum class CpuVariant : unsigned char { kBaseline, kAvx2, kAvx512 };

}  // namespace hmr
