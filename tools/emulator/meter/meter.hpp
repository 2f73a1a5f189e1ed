// The counts of the whole process. They are written to HMR_EMULATOR_METER as it exits, after its
// static destructors, which may still call CUDA. Any thread may call these functions.
#pragma once

#include <string_view>

#include "meter/counts.hpp"

namespace hmr::emulator {

// Whether HMR_EMULATOR_METER is set. If it is not, the other functions do nothing.
bool metering();

void count_kernel(std::string_view mangled_name, const KernelCounts& counts);
void count_copy();
void count_wait();

// With these, a program has only a part of its run reported: up to the first stop, from the last
// restart before it. A program that also runs on real GPUs declares them as weak symbols.
extern "C" void hmr_emulator_restart_meter();
extern "C" void hmr_emulator_stop_meter();

}  // namespace hmr::emulator
