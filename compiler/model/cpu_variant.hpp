#pragma once

#include <cstdint>

namespace hmrc {

// The instruction sets that a stage is compiled for, numbered as in hmr::CpuVariant.
enum class CpuVariant : std::uint8_t { kBaseline, kAvx2, kAvx512 };

}  // namespace hmrc
