// The jobs that only move memory: the two copies, the sum, and vector multiplication.
#pragma once

#include <cstring>
#include <cub/device/device_reduce.cuh>
#include <memory>

#include "../workloads.hpp"
#include "device.cuh"

namespace gpu_check {

struct Uniform {
  __device__ float operator()(std::size_t i) const { return uniform(i); }
};

inline Outcome copy_on_device(Workload load) {
  const DeviceArray<float> from(load.bytes / sizeof(float), Uniform());
  const DeviceArray<float> to(from.size());
  return {load.time([&] {
    check(cudaMemcpyAsync(to.data(), from.data(), from.bytes(), cudaMemcpyDeviceToDevice));
    wait_for_device();
  })};
}

inline Outcome copy_from_pinned(Workload load) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, load.bytes));
  const std::unique_ptr<void, decltype(&cudaFreeHost)> from(memory, cudaFreeHost);
  std::memset(memory, 1, load.bytes);
  const DeviceArray<std::byte> to(load.bytes);
  return {load.time([&] {
    check(cudaMemcpyAsync(to.data(), from.get(), to.bytes(), cudaMemcpyHostToDevice));
    wait_for_device();
  })};
}

// CUB adds in the type of the output.
inline Outcome sum_of(const DeviceArray<float>& numbers, Workload load) {
  const DeviceArray<double> total(1);
  const Prepared add_up([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, numbers.data(), total.data(), numbers.size());
  });
  Outcome outcome;
  outcome.seconds = load.time([&] {
    add_up();
    outcome.answer = total.download();
  });
  return outcome;
}

inline Outcome sum(Workload load) {
  return sum_of(DeviceArray<float>(load.bytes / sizeof(float), Uniform()), load);
}

// A thread for each point: short blocks keep more loads in flight than a loop does.
__global__ void scale_points(const float4* __restrict__ points, std::size_t count, float factor,
                             float4* __restrict__ scaled) {
  if (grid_thread() >= count) return;
  const float4 p = points[grid_thread()];
  scaled[grid_thread()] = {p.x * factor, p.y * factor, p.z * factor, p.w * factor};
}

inline Outcome scale(Workload load) {
  const std::size_t count = load.bytes / sizeof(float4);
  const DeviceArray<float> points(4 * count, Uniform());
  const DeviceArray<float> scaled(4 * count);
  const double seconds = load.time([&] {
    scale_points<<<(count + kThreads - 1) / kThreads, kThreads>>>(points.as<float4>(), count,
                                                                  kFactor, scaled.as<float4>());
    wait_for_device();
  });
  return {seconds, sum_of(scaled, {load.bytes, 1}).answer};
}

}  // namespace gpu_check
