// A CUDA file has this before Eigen's headers.
#pragma once

#ifdef __CUDACC__
#undef _Storage
#undef _Uninitialized

// Eigen configures itself differently under nvcc, so its functions need other linker names than the
// host's. Its own `namespace Eigen` reopens this one.
inline namespace device_side {
namespace Eigen {}
}  // namespace device_side

// Eigen would switch off the diagnostic for a call of host code, which nvcc then silently drops.
#define EIGEN_WARNINGS_DISABLED

#endif
