// The state of a process between shmem_init and shmem_finalize. The process is its rank's only
// worker, and is always in the body of an epoch. A barrier ends that epoch and begins the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "am/message_worker.hpp"
#include "base/copy_short.hpp"
#include "exec/engine.hpp"

namespace hmr::detail {

class DislibSession {
 public:
  using Handler = void (*)(int from, void* data, int size);

  // The calls that end an epoch. All ranks must make the same one.
  enum class Collective : std::uint8_t {
    kBarrier,
    kIntSum,
    kLongSum,
    kLongMin,
    kLongMax,
    kDoubleSum,
    kDoubleMin,
    kDoubleMax,
    kFinalize,
  };

  explicit DislibSession(EnginePtr engine);

  [[nodiscard]] int rank() const { return static_cast<int>(rank_); }
  [[nodiscard]] int size() const { return engine_->size(); }
  [[nodiscard]] bool is_in_handler() const { return is_in_handler_; }

  void register_handler(Handler handler, int id);

  // The common case of send(): a short, valid message whose parcel has room.
  bool try_send(const void* data, int id, int size, int pe) noexcept {
    if (static_cast<unsigned>(pe) >= direct_ranks_ || static_cast<unsigned>(id) >= kHandlers ||
        static_cast<unsigned>(size) > kShortMessage) {
      return false;
    }
    const Header header = header_for(id, size);
    SendBuffer& buffer = send_buffers_[pe];
    std::byte* const at = buffer.at;
    if (buffer.end - at < header.frame_bytes || data == nullptr) return false;
    buffer.at = at + header.frame_bytes;
    std::memcpy(at, &header, sizeof(header));
    copy_short(at + sizeof(header), static_cast<const std::byte*>(data), size);
    return true;
  }
  void send(const void* data, int id, int size, int pe);

  // `between` runs when no message is left, and may call collectives.
  void run_collective(Collective collective, const std::function<void(Channel&)>& between = {});

 private:
  static constexpr unsigned kHandlers = 256;
  static constexpr unsigned kShortMessage = 32;
  static constexpr unsigned kGranule = alignof(double);
  static constexpr unsigned kRankBits = 21;

  struct Header {
    FrameSize frame_bytes;
    std::uint32_t id : 8;
    std::uint32_t padding : 3;
    std::uint32_t from : kRankBits;
  };

  [[nodiscard]] Header header_for(unsigned id, unsigned size) const {
    const unsigned padding = (0 - size) % kGranule;
    return {static_cast<FrameSize>(sizeof(Header) + size + padding), id, padding, rank_};
  }

  void begin_epoch();
  void handle(std::span<const std::byte> parcel) noexcept;
  void handle_early_messages();

  EnginePtr engine_;
  std::shared_ptr<MailboxState> box_;
  SendBuffer* send_buffers_;
  unsigned direct_ranks_;
  unsigned rank_;
  std::array<Handler, kHandlers> handlers_{};
  bool is_in_handler_ = false;
  bool is_in_collective_ = false;
  // Messages from the first one whose handler is not registered yet. It must be registered before
  // the next barrier.
  std::vector<std::byte> early_;
  std::vector<std::byte> frame_;
  std::unique_ptr<Epoch> epoch_;
  std::optional<MessageWorker> worker_;
};

}  // namespace hmr::detail
