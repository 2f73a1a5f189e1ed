// A user's hand-written CUDA kernel. The kernel and the operator that calls it are compiled
// separately, and the runtime connects them.
#pragma once

#include <cstdint>

#include <hmr/abi/device_kernel.hpp>
#include <hmr/abi/gpu_capability.hpp>

namespace hmr::detail {

struct HandCode {
  std::uint64_t site;  // hmrc's hash of the kernel's file and name
  // A name may be overloaded, so this describes the columns of the input, the output and the
  // arguments. Each column is the initial of its ElementKind, its size, and a star if it is
  // variable, as in "f4s8*;f4;;".
  const char* shape;
  const void* entry;  // from a .cu file
  const char* ptx = nullptr;
  const char* name = nullptr;
};

// Called by static initializers of generated code.
bool register_hand_code(const HandCode& code);

// An operator's call of a hand-written kernel.
struct HandCall {
  std::uint64_t site;
  Schema input;
  Schema output;
  Schema arguments;  // one column for each argument
  bool is_reduce;    // it writes a row for each block, and not for each row
  // Gives each parameter that follows the columns a word of its own.
  decltype(DeviceKernel::lay_out) lay_out;
};

// Returns null for site 0, which a program built without kernels has. The result lives as long as
// the process.
const DeviceKernel* make_hand_kernel(const HandCall& call);

}  // namespace hmr::detail
