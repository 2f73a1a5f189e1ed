#include "link/linker.hpp"

namespace hmr::emulator {

const Function& Linker::require(const Routine& routine) {
  Function& function = program_.functions[image_.address(routine)];
  if (function.routine == nullptr) {
    function.routine = &routine;
    pending_.push_back(&function);
  }
  return function;
}

void Linker::require_all_functions() {
  for (const auto& [name, routine] : image_.module().routines) {
    if (!routine.is_kernel && !routine.body.empty()) require(routine);
  }
}

Function* Linker::take_pending() {
  if (pending_.empty()) return nullptr;
  Function* function = pending_.back();
  pending_.pop_back();
  return function;
}

Address Linker::address(const Variable& variable) {
  if (variable.space != Space::kShared) return image_.address(variable);
  if (variable.is_extern) return kDynamicSegment << kSharedSegmentBits;
  const auto [known, is_new] = segments_.try_emplace(variable.name.data(), program_.shared.size());
  if (is_new) {
    program_.shared.push_back({variable.name, variable.bytes});
    program_.static_shared_bytes += variable.bytes;
    if (program_.static_shared_bytes > kDefaultSharedBytes) {
      fail(cudaErrorInvalidPtx, {"a kernel may declare at most 48 KiB of shared memory"});
    }
  }
  return known->second << kSharedSegmentBits;
}

}  // namespace hmr::emulator
