#pragma once

#include <cstdint>

namespace hmr::detail {

// What one worker has done in an epoch.
struct WorkerEffort {
  double busy_seconds = 0;     // without the time in which it had nothing to do
  std::uint64_t messages = 0;  // that it has handled
  std::uint64_t bytes = 0;     // of those
};

}  // namespace hmr::detail
