// Stops a job from inside a lambda, on any device.
#pragma once

#include <cstddef>

#include <hmr/abi/device_kernel.hpp>
#include <hmr/core/portable.hpp>
#include <hmr/runtime/support.hpp>

namespace hmr::detail {

#ifdef __CUDACC__
// Every kernel starts by setting these, so that a lambda can fail from any depth.
static __shared__ DeviceStatus* block_status;
static __shared__ volatile bool block_has_stopped;
// Set while lambdas run a second time for the same records, which Counters must not see.
static __shared__ bool warp_is_repeating[kBlockThreads / kWarpLanes];

// The task fails when its kernel has ended. Only the first message is kept.
__device__ inline void report_failure(const char* why, std::size_t size) {
  DeviceStatus& status = *block_status;
  if ((atomicOr(&status.stopped, kLambdaHasFailed) & kLambdaHasFailed) != 0) return;
#pragma unroll 1
  for (std::size_t i = 0; i < size && i + 1 < status.message.size(); ++i) {
    status.message[i] = why[i];
  }
}

// A barrier does not wait for a thread that has left this way.
[[noreturn]] __device__ inline void leave_kernel() {
  asm volatile("exit;");
  __builtin_unreachable();
}

// Leaves the kernel. The block's other threads follow when they next look.
[[noreturn]] __device__ inline void stop_block() {
  block_has_stopped = true;
  __threadfence_block();
  leave_kernel();
}
#endif

[[noreturn]] HMR_PORTABLE inline void stop(const char* why, std::size_t size) {
#ifdef __CUDA_ARCH__
  report_failure(why, size);
  stop_block();
#else
  throw_failure(why, size);
#endif
}

template <std::size_t N>
[[noreturn]] HMR_PORTABLE void stop(const char (&why)[N]) {
  stop(why, N - 1);
}

template <std::size_t N>
HMR_PORTABLE constexpr void require(bool condition, const char (&why)[N]) {
  if (!condition) stop(why);
}

// What hmrc writes for the C library's part of an `assert` that it has had to expand.
template <std::size_t N>
[[noreturn]] HMR_PORTABLE void fail_assertion(const char (&condition)[N], auto&&... /*place*/) {
  constexpr char kStart[] = "assertion failed: ";
  constexpr std::size_t kSkip = sizeof(kStart) - 1;
  char why[kSkip + N]{};
  for (std::size_t i = 0; i < kSkip + N; ++i) why[i] = i < kSkip ? kStart[i] : condition[i - kSkip];
  stop(why);
}

}  // namespace hmr::detail

// What hmrc writes for an `assert` that an HMR_FN lambda reaches.
#define HMR_ASSERT(...) \
  ::hmr::detail::require(static_cast<bool>(__VA_ARGS__), "assertion failed: " #__VA_ARGS__)
