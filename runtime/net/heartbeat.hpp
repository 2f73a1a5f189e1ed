// Detects a rank that is stopped or cut off. The ranks form a ring, and each listens to the one
// before it. The heartbeat has its own thread, so a long task or a pause in `main` does not look
// like silence.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <thread>

namespace hmr::detail {

class Heartbeat {
 public:
  using Seconds = std::chrono::duration<double>;
  enum Beat : std::uint8_t { kAlive, kLast };

  // All three are called on the heartbeat's thread. The first two must not block.
  struct Ring {
    std::function<void(Beat)> send;
    std::function<std::optional<Beat>()> receive;
    std::function<void()> on_silence;  // called once; listening then stops
  };

  // Its destructor waits for the last beat of the previous rank, which is watched until then.
  Heartbeat(Ring ring, Seconds limit);

 private:
  std::jthread thread_;
};

}  // namespace hmr::detail
