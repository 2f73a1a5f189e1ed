// Makes a failed check in libstdc++, such as array::at or optional::value, stop the job from device
// code too. It calls host functions to throw, and nvcc drops such a call from a constexpr function
// without a word, and the check with it. This must come before the standard headers.
#pragma once

#include <hmr/cuda/builtins.cuh>

#if defined(__CUDA_ARCH__) && __has_include(<bits/functexcept.h>)
#include <bits/functexcept.h>

namespace std {
[[noreturn]] __host__ __device__ inline void hmr_failed_check();
// <optional> and <variant> define these, and throw through the macro below.
[[noreturn]] __host__ __device__ inline void __throw_bad_optional_access();
__host__ __device__ inline void __throw_bad_variant_access(const char*);
__host__ __device__ inline void __throw_bad_variant_access(bool);
}  // namespace std

#pragma nv_diagnostic push
#pragma nv_diag_suppress 20037, 20040  // the definitions do not repeat the execution space
#pragma push_macro("_GLIBCXX_THROW_OR_ABORT")
#undef _GLIBCXX_THROW_OR_ABORT
#define _GLIBCXX_THROW_OR_ABORT(...) (::std::hmr_failed_check())
#define __throw_out_of_range_fmt(...) hmr_failed_check()

// The headers whose constexpr functions throw.
#include <array>
#include <optional>
#include <string_view>
#include <variant>

#undef __throw_out_of_range_fmt
#pragma pop_macro("_GLIBCXX_THROW_OR_ABORT")
#pragma nv_diagnostic pop

#include <hmr/core/fail.hpp>

__host__ __device__ inline void std::hmr_failed_check() {
  hmr::detail::stop("a check in the standard library has failed");
}
#endif
