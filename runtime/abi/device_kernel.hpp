// What a generated CUDA kernel is given, and how it makes itself known to the runtime.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

// A kernel that writes rows runs twice, so that they land in order and nothing can overflow.
enum class DevicePass : std::uint8_t {
  kMeasure,  // stores in `extents` what each record needs
  kWrite,    // writes where `extents`, by now replaced with its exclusive sums, says
};

// Every pointer is to device memory.
struct DeviceTask {
  Input input;
  std::size_t records;
  const std::uint64_t* line_starts;  // for text: records + 1 offsets
  DevicePass pass;
  std::uint64_t* extents;  // `records` row counts, then as many byte counts for each column
  OutputColumn* columns;
  std::uint64_t* tags;
};

struct DeviceFailure {
  int raised;
  std::array<char, 252> message;
};

struct DeviceKernel {
  std::uint64_t key;    // equals Kernel::device_key() of the same stage
  const void* entry;    // a __global__ function of (Stage, DeviceTask)
  const void* failure;  // the symbol of its file's DeviceFailure
};

// Called by static initializers of generated code.
void register_device_kernel(const DeviceKernel& kernel);

}  // namespace hmr::detail
