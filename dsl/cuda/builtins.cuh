// Device forms of the compiler's builtins that libstdc++ and users call. nvcc lacks these, and when
// a constexpr function calls one it says nothing: std::popcount of a long gives 0. hmrc refuses any
// builtin that neither nvcc nor this file has (compiler/analysis/device/device_library.cpp has the
// list).
#pragma once

#ifdef __CUDA_ARCH__
#include <cstddef>

#pragma nv_diagnostic push
#pragma nv_diag_suppress 20037, 20040  // the compiler's declarations have no execution space
#define HMR_BUILTIN extern "C" __host__ __device__ inline

// Without this, std::advance does nothing.
HMR_BUILTIN int __builtin_constant_p(...) noexcept { return 0; }

HMR_BUILTIN int __builtin_clzl(unsigned long x) noexcept { return __builtin_clzll(x); }
HMR_BUILTIN int __builtin_popcountl(unsigned long x) noexcept { return __builtin_popcountll(x); }

HMR_BUILTIN int __builtin_ctzll(unsigned long long x) noexcept {
  return __builtin_popcountll(~x & (x - 1));
}
HMR_BUILTIN int __builtin_ctzl(unsigned long x) noexcept { return __builtin_ctzll(x); }
HMR_BUILTIN int __builtin_ctz(unsigned x) noexcept { return __builtin_popcount(~x & (x - 1)); }

HMR_BUILTIN int __builtin_parityll(unsigned long long x) noexcept {
  return __builtin_popcountll(x) & 1;
}
HMR_BUILTIN int __builtin_parityl(unsigned long x) noexcept { return __builtin_parityll(x); }
HMR_BUILTIN int __builtin_parity(unsigned x) noexcept { return __builtin_parityll(x); }

HMR_BUILTIN unsigned short __builtin_bswap16(unsigned short x) noexcept { return x << 8 | x >> 8; }
HMR_BUILTIN unsigned __builtin_bswap32(unsigned x) noexcept {
  return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}
HMR_BUILTIN unsigned long __builtin_bswap64(unsigned long x) noexcept {
  return static_cast<unsigned long>(__builtin_bswap32(x)) << 32 | __builtin_bswap32(x >> 32);
}

HMR_BUILTIN std::size_t __builtin_strlen(const char* text) noexcept {
  std::size_t size = 0;
  while (text[size] != '\0') ++size;
  return size;
}

HMR_BUILTIN int __builtin_memcmp(const void* a, const void* b, std::size_t size) noexcept {
  const auto* left = static_cast<const unsigned char*>(a);
  const auto* right = static_cast<const unsigned char*>(b);
  for (std::size_t i = 0; i < size; ++i) {
    if (left[i] != right[i]) return left[i] - right[i];
  }
  return 0;
}

HMR_BUILTIN void* __builtin_memchr(const void* data, int byte, std::size_t size) noexcept {
  auto* bytes = static_cast<unsigned char*>(const_cast<void*>(data));
  for (std::size_t i = 0; i < size; ++i) {
    if (bytes[i] == static_cast<unsigned char>(byte)) return bytes + i;
  }
  return nullptr;
}

HMR_BUILTIN void* __builtin_memmove(void* to, const void* from, std::size_t size) noexcept {
  auto* target = static_cast<unsigned char*>(to);
  const auto* source = static_cast<const unsigned char*>(from);
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t at = target < source ? i : size - 1 - i;
    target[at] = source[at];
  }
  return to;
}

#undef HMR_BUILTIN
#pragma nv_diagnostic pop

// These take any integers, and so cannot be declared as functions of that name.
namespace hmr::detail {

template <class T>
__host__ __device__ constexpr bool store_overflows(__int128 exact, T* result) {
  static_assert(sizeof(T) <= 8, "on a GPU, overflow is checked for up to 64 bits");
  return (*result = static_cast<T>(exact)) != exact;
}

template <class A, class B, class T>
__host__ __device__ constexpr bool add_overflows(A a, B b, T* result) {
  return store_overflows(__int128{a} + b, result);
}

template <class A, class B, class T>
__host__ __device__ constexpr bool subtract_overflows(A a, B b, T* result) {
  return store_overflows(__int128{a} - b, result);
}

template <class A, class B, class T>
__host__ __device__ constexpr bool multiply_overflows(A a, B b, T* result) {
  using Wide = unsigned __int128;
  const auto product = static_cast<__int128>(static_cast<Wide>(a) * static_cast<Wide>(b));
  return store_overflows(product, result) || (a > 0 && b > 0 && product < 0);
}

}  // namespace hmr::detail

#define __builtin_add_overflow ::hmr::detail::add_overflows
#define __builtin_sub_overflow ::hmr::detail::subtract_overflows
#define __builtin_mul_overflow ::hmr::detail::multiply_overflows
#endif
