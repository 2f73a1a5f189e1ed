#include <cstdint>

#include "threads.cuh"

template <class T>
__global__ void times(std::size_t rows, const T* in, T* out, T factor) {
  if (const std::size_t row = thread_in_grid(); row < rows) out[row] = in[row] * factor;
}

// Unlike its twin, it answers with the size of its block.
extern "C" __global__ void who_ran(std::size_t rows, const int*, int* out) {
  if (const std::size_t row = thread_in_grid(); row < rows) out[row] = blockDim.x + OFFSET;
}

namespace linear {

static __global__ void score(std::size_t rows, const short* id, const double* values,
                             const std::uint64_t* offsets, short* same_id, double* scores,
                             bool* is_positive, char tag, const double* weights, std::size_t count) {
  const std::size_t row = thread_in_grid();
  if (row >= rows) return;
  const std::size_t first = offsets[row] / sizeof(double);
  double score = tag;
  for (std::size_t i = first; i < offsets[row + 1] / sizeof(double); ++i) {
    score += values[i] * weights[(i - first) % count];
  }
  same_id[row] = id[row];
  scores[2 * row] = score;
  scores[2 * row + 1] = -score;
  is_positive[row] = score > 0;
}

}  // namespace linear

__global__ void least_and_sum(std::size_t rows, const int* least, const long* sum,
                              int* block_least, long* block_sum, long modulus) {
  __shared__ int leasts[256];
  __shared__ long sums[256];
  const unsigned own = threadIdx.x;
  leasts[own] = INT32_MAX;
  sums[own] = 0;
  for (std::size_t row = thread_in_grid(); row < rows; row += gridDim.x * blockDim.x) {
    leasts[own] = min(leasts[own], least[row]);
    sums[own] = (sums[own] + sum[row]) % modulus;
  }
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (own >= half) continue;
    leasts[own] = min(leasts[own], leasts[own + half]);
    sums[own] = (sums[own] + sums[own + half]) % modulus;
  }
  if (own != 0) return;
  block_least[blockIdx.x] = leasts[0];
  block_sum[blockIdx.x] = sums[0];
}

__global__ void crash(std::size_t, const int*, int*) { __trap(); }
