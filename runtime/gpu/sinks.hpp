// Launches a stage's kernels over one input, for each kind of sink. A task waits for the GPU once,
// for its status and its output's size, unless a guessed size was too small.
#pragma once

#include <cstdint>

#include "gpu/kernel_run.hpp"

namespace hmr::detail {

// `buckets` matters only if the sink is a table.
Async<DeviceOutput> run_sink(KernelRun& run, const DeviceInput& input, std::uint32_t buckets);

}  // namespace hmr::detail
