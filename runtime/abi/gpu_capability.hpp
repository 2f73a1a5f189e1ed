// Tells the runtime the lowest compute capability that a CUDA file has code for. CUDA itself would
// report a mismatch only after creating a context on each card, which takes longer than a small
// job.
#pragma once

namespace hmr::detail {

// Called by static initializers, with a number as in sm_75. Returns true.
bool require_capability(int capability);

#if defined(__CUDA_ARCH_LIST__) && !defined(__CUDA_ARCH__)
// nvcc lists them in ascending order, and writes 7.5 as 750.
static constexpr int kCompiledArchitectures[] = {__CUDA_ARCH_LIST__};
static const bool kCapabilityIsRequired = require_capability(kCompiledArchitectures[0] / 10);
#endif

}  // namespace hmr::detail
