// What the hand-written jobs share: checked calls, device arrays, and grids that fill the card.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpu_check {

inline constexpr unsigned kThreads = 256;

inline void check(cudaError_t status, const char* file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " +
                           cudaGetErrorString(status));
}

inline void wait_for_device() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

__device__ inline std::size_t grid_thread() {
  return std::size_t{blockIdx.x} * kThreads + threadIdx.x;
}
__device__ inline std::size_t grid_threads() { return std::size_t{gridDim.x} * kThreads; }

// As many blocks as the card runs at once, or as `threads` need.
template <class Kernel>
unsigned blocks_for(Kernel* kernel, std::size_t threads) {
  int multiprocessors = 0;
  int each = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, kThreads, 0));
  return std::min<std::size_t>(multiprocessors * each, (threads + kThreads - 1) / kThreads);
}

template <class T, class Make>
__global__ void generate(T* items, std::size_t count, Make make) {
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) items[i] = make(i);
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_(size) { check(cudaMalloc(&items_, bytes())); }
  template <class Make>
  DeviceArray(std::size_t size, Make make) : DeviceArray(size) {
    generate<<<blocks_for(generate<T, Make>, size), kThreads>>>(items_, size, make);
    wait_for_device();
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(items_); }

  [[nodiscard]] T* data() const { return items_; }
  template <class Wide>
  [[nodiscard]] Wide* as() const {
    return reinterpret_cast<Wide*>(items_);
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  void clear() const { check(cudaMemsetAsync(items_, 0, bytes())); }

  [[nodiscard]] std::vector<T> download() const {
    check(cudaGetLastError());
    std::vector<T> items(size_);
    check(cudaMemcpy(items.data(), items_, bytes(), cudaMemcpyDeviceToHost));
    return items;
  }

 private:
  T* items_ = nullptr;
  std::size_t size_;
};

// A call of CUB's, `call(scratch, bytes)`, with its scratch memory allocated beforehand.
template <class Call>
class Prepared {
 public:
  explicit Prepared(Call call) : call_(call), scratch_(bytes_for(call)) {}

  void operator()() const {
    std::size_t bytes = scratch_.bytes();
    check(call_(scratch_.data(), bytes));
  }

 private:
  static std::size_t bytes_for(Call call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes));
    return bytes;
  }

  Call call_;
  DeviceArray<std::byte> scratch_;
};

}  // namespace gpu_check
