// Launches a user's hand-written kernel, which takes each column as a parameter.
#pragma once

#include <mutex>

#include <hmr/abi/hand_kernel.hpp>

#include "gpu/kernel_run.hpp"

namespace hmr::detail {

// Any thread may call it.
class HandLauncher {
 public:
  HandLauncher(const HandCode& code, const HandCall& call);

  [[nodiscard]] const DeviceKernel& kernel() const { return kernel_; }

  // `arguments` is what HandCall::lay_out made.
  Async<DeviceOutput> run(StreamSlot& stream_slot, const StageArgument& arguments,
                          const DeviceInput& input);

 private:
  const void* entry(Driver& driver);

  HandCode code_;
  HandCall call_;
  DeviceKernel kernel_{};
  std::mutex loading_;
};

}  // namespace hmr::detail
