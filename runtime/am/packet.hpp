// The packets that workers send each other, and the inbox in which they wait. Any thread may add a
// packet, but only the inbox's owner takes them out.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/buffer.hpp"

namespace hmr::detail {

struct Packet {
  enum class Kind : std::uint32_t {  // NOLINT(performance-enum-size): leaves Head no padding
    kParcel,
    kRelayParcel,  // each message follows the number of its worker
    // These are acknowledgements, which repeat a parcel's `link` and `cause`.
    kHandled,
    kSettled,
    kHandledAndSettled,
  };

  struct Head {
    Kind kind;
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t box;
    std::uint32_t link;
    std::uint32_t cause;  // see FlowControl
  };

  [[nodiscard]] bool is_parcel() const {
    return head.kind == Kind::kParcel || head.kind == Kind::kRelayParcel;
  }

  Head head;
  Buffer messages{};
};

class alignas(Buffer::kAlignment) PacketQueue {
 public:
  void put(Packet packet) {
    const std::scoped_lock lock(mutex_);
    packets_.push_back(std::move(packet));
    notify_locked();
  }

  // Ends the owner's current or next wait.
  void notify() {
    const std::scoped_lock lock(mutex_);
    notify_locked();
  }

  // `packets` must be empty. Its memory is reused.
  void take_all(std::vector<Packet>& packets) {
    if (!has_signal_.load(std::memory_order_relaxed)) return;
    const std::scoped_lock lock(mutex_);
    packets.swap(packets_);
    has_signal_ = false;
  }

  void wait(std::optional<std::chrono::duration<double>> longest) {
    std::unique_lock lock(mutex_);
    const auto has_signal = [&] { return has_signal_.load(); };
    if (longest) {
      changed_.wait_for(lock, *longest, has_signal);
    } else {
      changed_.wait(lock, has_signal);
    }
  }

 private:
  void notify_locked() {
    has_signal_ = true;
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Packet> packets_;
  std::atomic<bool> has_signal_ = false;
};

}  // namespace hmr::detail
