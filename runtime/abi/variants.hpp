// The instruction sets of hmr::CpuVariant.
#pragma once

// Everything that such a function calls is inlined into it, and so compiled for its instruction
// set. With separate -march files, the linker could give AVX code to the baseline variant.
#define HMR_AVX2 __attribute__((flatten, target("avx2,fma,bmi,bmi2,popcnt")))
#define HMR_AVX512 \
  __attribute__((flatten, target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma,bmi,bmi2,popcnt")))
