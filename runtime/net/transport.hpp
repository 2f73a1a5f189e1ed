#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/buffer.hpp"

namespace hmr::detail {

// Control messages have their own class, so that they never queue behind data.
enum class TrafficClass : std::uint8_t { kControl, kBulk };
inline constexpr std::size_t kTrafficClasses = 2;

struct Frame {
  int peer;
  TrafficClass traffic_class;
  Buffer bytes;
  bool is_whole_body = false;  // and was sent from a GPU, so it may be received into one
};

// The GPU whose memory a transport uses.
struct NetworkGpu {
  // Makes it the calling thread's device while the result lives, or returns null if it has not been
  // started. Any thread may call it.
  std::function<std::shared_ptr<void>()> select{};
  // Returns memory for a frame to arrive in, or an empty buffer to have it arrive on the host. It
  // is called on the transport's thread, with the GPU selected.
  std::function<Buffer(std::size_t bytes)> allocate{};
};

// Carries frames between ranks, in order for each pair of ranks and traffic class. No call waits
// for another rank. Only the thread that created it may call it.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  // Whether the transport claims that it can read and write GPU memory.
  [[nodiscard]] virtual bool is_cuda_aware() const { return false; }
  // From now on a frame may lie on this GPU, or on none if its functions are empty.
  virtual void use_gpu(const NetworkGpu& /*gpu*/) {}

  // Collective. From now on, if a rank is silent for `seconds`, `report` is called on some thread
  // and the job is ended. 0 means no limit. Returns false if the ranks cannot be watched.
  virtual bool watch(int /*seconds*/, const std::function<void(int silent_rank)>& /*report*/) {
    return true;
  }

  // Collective. Waits for the frames in flight, and frees what the transport has taken. It cannot
  // be used afterwards.
  virtual void close() {}

  virtual void send(Frame frame) = 0;
  virtual std::optional<Frame> poll() = 0;
  // Whether a frame is in flight that makes no progress unless this rank polls.
  [[nodiscard]] virtual bool is_busy() const = 0;
};

}  // namespace hmr::detail
