// A round of k-means in one kernel, with the width and the number of centres compiled in.
//
// A block loads a tile of points with coalesced 16-byte reads. A thread then finds one point's
// nearest centre, which it reads from the constant bank. Last, each team of kAxes threads adds
// points to sums of its own, a thread to an axis, so that no floating-point atomic is in the loop.
#pragma once

#include "../workloads.hpp"
#include "device.cuh"

namespace gpu_check {

struct Coordinate {
  __device__ float operator()(std::size_t i) const { return coordinate(i / kAxes, i % kAxes); }
};

__device__ inline int nearest_centre(const float* point, const Centres& centres) {
  int nearest = 0;
  float least = INFINITY;
#pragma unroll
  for (int centre = 0; centre < kCentres; ++centre) {
    float distance = 0;
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      const float gap = point[axis] - centres[centre * kAxes + axis];
      distance += gap * gap;
    }
    if (distance < least) nearest = centre;
    least = fminf(least, distance);
  }
  return nearest;
}

__global__ __launch_bounds__(kThreads) void sum_clusters(const float4* __restrict__ points,
                                                         std::size_t count,
                                                         const __grid_constant__ Centres centres,
                                                         double* totals) {
  constexpr int kQuads = kAxes / 4;
  constexpr int kTeams = kThreads / kAxes;
  __shared__ float tile[kThreads][kAxes + 1];  // padded, so that a column lies in all the banks
  __shared__ float sums[kCentres][kThreads];
  __shared__ int centre_of[kThreads];
  __shared__ unsigned members[kCentres];

  for (auto& row : sums) row[threadIdx.x] = 0;
  if (threadIdx.x < kCentres) members[threadIdx.x] = 0;
  for (std::size_t first = grid_thread() - threadIdx.x; first < count; first += grid_threads()) {
    const unsigned size = count - first < kThreads ? count - first : kThreads;
    float4 quads[kQuads] = {};
#pragma unroll
    for (int q = 0; q < kQuads; ++q) {
      const unsigned i = q * kThreads + threadIdx.x;
      if (i < size * kQuads) quads[q] = points[first * kQuads + i];
    }
    __syncthreads();
#pragma unroll
    for (int q = 0; q < kQuads; ++q) {
      const unsigned i = q * kThreads + threadIdx.x;
      float* place = &tile[i / kQuads][i % kQuads * 4];
      place[0] = quads[q].x;
      place[1] = quads[q].y;
      place[2] = quads[q].z;
      place[3] = quads[q].w;
    }
    __syncthreads();
    centre_of[threadIdx.x] = nearest_centre(tile[threadIdx.x], centres);
    if (threadIdx.x < size) atomicAdd(&members[centre_of[threadIdx.x]], 1);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kAxes; ++i) {  // the points past the end are zero
      const unsigned point = threadIdx.x / kAxes * kAxes + i;
      sums[centre_of[point]][threadIdx.x] += tile[point][threadIdx.x % kAxes];
    }
  }
  __syncthreads();

  for (unsigned i = threadIdx.x; i < kCentres * kAxes; i += kThreads) {
    double sum = 0;
    for (int team = 0; team < kTeams; ++team) sum += sums[i / kAxes][team * kAxes + i % kAxes];
    atomicAdd(&totals[i / kAxes * (kAxes + 1) + i % kAxes], sum);
  }
  if (threadIdx.x < kCentres) {
    atomicAdd(&totals[threadIdx.x * (kAxes + 1) + kAxes], members[threadIdx.x]);
  }
}

inline Outcome kmeans(Workload load) {
  const std::size_t count = load.bytes / (kAxes * sizeof(float));
  const DeviceArray<float> points(count * kAxes, Coordinate());
  const DeviceArray<double> totals(kCentres * (kAxes + 1));
  const unsigned blocks = blocks_for(sum_clusters, count);
  Centres centres = first_centres();
  const double seconds = load.time([&] {
    totals.clear();
    sum_clusters<<<blocks, kThreads>>>(points.as<float4>(), count, centres, totals.data());
    move_centres(centres, totals.download());
  });
  return {seconds, {centres.begin(), centres.end()}};
}

}  // namespace gpu_check
