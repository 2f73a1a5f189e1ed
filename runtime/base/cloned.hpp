// Marks a loop of the runtime that is compiled both for the baseline and for AVX2. The loader picks
// one, before a sanitizer is ready for that.
#pragma once

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define HMR_CLONED __attribute__((flatten, target_clones("avx2", "default")))
#else
#define HMR_CLONED
#endif
