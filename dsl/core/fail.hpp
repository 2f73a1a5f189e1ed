// Stopping a job from inside a lambda, on any device.
#pragma once

#include <cstddef>

#include <hmr/abi/device_kernel.hpp>
#include <hmr/core/portable.hpp>
#include <hmr/runtime/support.hpp>

namespace hmr::detail {

#ifdef __CUDACC__
static __device__ DeviceFailure device_failure;
#endif

[[noreturn]] HMR_PORTABLE inline void stop(const char* why, std::size_t size) {
#ifdef __CUDA_ARCH__
  if (atomicExch(&device_failure.raised, 1) == 0) {
    for (std::size_t i = 0; i < size && i + 1 < device_failure.message.size(); ++i) {
      device_failure.message[i] = why[i];
    }
  }
  asm volatile("exit;");
  __builtin_unreachable();
#else
  throw_failure(why, size);
#endif
}

template <std::size_t N>
HMR_PORTABLE constexpr void require(bool condition, const char (&why)[N]) {
  if (!condition) stop(why, N - 1);
}

}  // namespace hmr::detail

// What hmrc writes for an `assert` that an HMR_FN lambda reaches.
#define HMR_ASSERT(...) \
  ::hmr::detail::require(static_cast<bool>(__VA_ARGS__), "assertion failed: " #__VA_ARGS__)
