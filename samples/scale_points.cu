// The hand-written kernel of scale_points.cpp. HMR passes a Point as three columns.
#include <cstddef>

static __device__ float4 load_quad(const float* column, std::size_t quad) {
  return reinterpret_cast<const float4*>(column)[quad];
}

static __device__ void store_quad(float* column, std::size_t quad, float4 v, float factor) {
  reinterpret_cast<float4*>(column)[quad] = {v.x * factor, v.y * factor, v.z * factor,
                                             v.w * factor};
}

// Columns are aligned, so a thread moves four rows at a time, with all its loads in flight at once.
__global__ void scale(std::size_t rows, const float* x, const float* y, const float* z,
                      float* scaled_x, float* scaled_y, float* scaled_z, float factor) {
  const std::size_t thread = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (thread < rows / 4) {
    const float4 xs = load_quad(x, thread);
    const float4 ys = load_quad(y, thread);
    const float4 zs = load_quad(z, thread);
    store_quad(scaled_x, thread, xs, factor);
    store_quad(scaled_y, thread, ys, factor);
    store_quad(scaled_z, thread, zs, factor);
  }
  if (thread < rows % 4) {
    const std::size_t row = rows - 1 - thread;
    scaled_x[row] = x[row] * factor;
    scaled_y[row] = y[row] * factor;
    scaled_z[row] = z[row] * factor;
  }
}
