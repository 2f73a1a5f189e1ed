// What the emulator's tests share. They see it only as a program does, through the CUDA runtime
// API.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <vector>

#define ASSERT_CUDA(call) ASSERT_TRUE(hmr::test::gives(call, cudaSuccess))

namespace hmr::test {

// What main sets up.
inline constexpr int kDevices = 2;
inline constexpr std::size_t kDeviceBytes = 64 << 20;

// Whether a call gave that code, with each of the phrases in its description.
testing::AssertionResult gives(cudaError_t actual, cudaError_t expected,
                               std::initializer_list<const char*> phrases = {});

// The same for the kernels that have been launched. It then resets the device.
testing::AssertionResult faults(cudaError_t expected, std::initializer_list<const char*> phrases);

// Throws if the call failed.
void check(cudaError_t code);

// Loads a module without its three opening directives, and returns its kernel `k`.
cudaKernel_t load_ptx(const std::string& module);

template <class... Arguments>
cudaError_t launch(cudaKernel_t kernel, dim3 grid, dim3 block, cudaStream_t stream,
                   Arguments... arguments) {
  void* pointers[] = {static_cast<void*>(&arguments)..., nullptr};
  return cudaLaunchKernel(static_cast<const void*>(kernel), grid, block, pointers, 0, stream);
}

// Device memory that lasts until the test ends, when all devices are reset.
template <class T>
T* allocate(std::size_t count) {
  T* device = nullptr;
  check(cudaMalloc(&device, count * sizeof(T)));
  return device;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* device = allocate<T>(values.size());
  check(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  check(cudaDeviceSynchronize());
  return device;
}

template <class T>
T* zeros(std::size_t count) {
  return upload(std::vector<T>(count));
}

template <class T>
std::vector<T> download(const T* device, std::size_t count) {
  check(cudaGetLastError());
  std::vector<T> values(count);
  check(cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

template <class T>
T download(const T* device) {
  return download(device, 1)[0];
}

// The same on every run, each below `limit`.
std::vector<int> scattered(std::size_t count, int limit);

}  // namespace hmr::test
