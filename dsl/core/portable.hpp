// The macros that let one text compile for the CPU and the GPU.
#pragma once

// Marks a lambda that runs on every device. Only hmrc's own parse sees a mark.
#ifdef HMR_ANALYSIS
// clang-format off
#define HMR_FN                                                    \
  _Pragma("clang diagnostic push")                                \
  _Pragma("clang diagnostic ignored \"-Wc++23-lambda-attributes\"") \
  [[clang::annotate("hmr")]]                                      \
  _Pragma("clang diagnostic pop")
// clang-format on
#else
#define HMR_FN
#endif

#ifdef __CUDACC__
#define HMR_PORTABLE __host__ __device__
#else
#define HMR_PORTABLE
#endif

// Keeps a rare path out of the flattened loops.
#define HMR_COLD __attribute__((noinline, cold))

// A class that owns memory on the host is a view in CUDA code, and needs another linker name there.
#ifdef __CUDACC__
#define HMR_SIDE device_side
#else
#define HMR_SIDE host_side
#endif
