// Detects a rank that is stopped or cut off. The ranks form a ring, and each listens to the one
// before it. The heartbeat has its own thread, so a long task or a pause in `main` does not look
// like silence.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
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

  Heartbeat(Ring ring, Seconds limit);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  // Waits for the last beat of the previous rank, which is watched until then.
  ~Heartbeat();

 private:
  void run();

  Ring ring_;
  Seconds limit_;
  std::mutex mutex_;
  std::condition_variable ends_;
  bool is_ending_ = false;
  std::jthread thread_;
};

}  // namespace hmr::detail
