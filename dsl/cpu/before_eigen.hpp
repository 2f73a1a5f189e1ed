// hmrc puts this before a source whose HMR_FN lambdas call Eigen. Eigen's SIMD code adds terms in
// another order than its scalar code, which is what a GPU runs, so the devices would round
// differently. The alignment stays what it is with SIMD, and so does the layout of every type.
#pragma once

#define EIGEN_DONT_VECTORIZE

#if defined(__AVX512F__)
#define EIGEN_MAX_ALIGN_BYTES 64
#elif defined(__AVX__)
#define EIGEN_MAX_ALIGN_BYTES 32
#else
#define EIGEN_MAX_ALIGN_BYTES 16
#endif
#define EIGEN_MAX_STATIC_ALIGN_BYTES EIGEN_MAX_ALIGN_BYTES
