// All that a generated CUDA file includes of HMR. Only nvcc sees it.
#pragma once

// What a program may well have had through another header.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>

#include <hmr/abi/device_kernel.hpp>
#include <hmr/core/parse.hpp>
#include <hmr/core/pieces.hpp>
#include <hmr/core/point_set.hpp>
#include <hmr/core/stage_key.hpp>
#include <hmr/cuda/device_library.cuh>
#include <hmr/cuda/thread_loop.hpp>

namespace hmr::detail {

template <class Stage>
__device__ void run_on_device(const Stage& stage, const DeviceTask& task) {
  run_thread(
      stage, task,
      {std::size_t{blockIdx.x} * blockDim.x + threadIdx.x, std::size_t{gridDim.x} * blockDim.x});
}

// Static, since each file has its own `device_failure`.
template <class Stage>
static bool register_kernel(void (*kernel)(Stage, DeviceTask)) {
  register_device_kernel(
      {StageKey<Stage>::value(), reinterpret_cast<const void*>(kernel), &device_failure});
  return true;
}

}  // namespace hmr::detail
