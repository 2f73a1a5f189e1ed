// One worker during an epoch. It aggregates outgoing messages into parcels, and passes incoming
// ones to their handlers. Handlers run one at a time on its thread, so they need no locks.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include <hmr/runtime/mail.hpp>

#include "am/epoch.hpp"
#include "am/flow_control.hpp"
#include "am/worker_effort.hpp"

namespace hmr::detail {

class alignas(Buffer::kAlignment) MessageWorker {
 public:
  MessageWorker(Epoch& epoch, std::size_t index);
  MessageWorker(const MessageWorker&) = delete;
  MessageWorker& operator=(const MessageWorker&) = delete;

  [[nodiscard]] const WorkerInfo& info() const { return info_; }

  // If the epoch has failed, it throws to cut the calling body short.
  void post(MailboxState& box, std::size_t to, const void* message, std::size_t bytes);
  // Runs `handle` as a message handler: its sends never wait, and its exception fails the epoch. It
  // is not called if the epoch has failed already.
  void as_handler(const std::function<void()>& handle);
  // Handles messages, after the body has ended, until the epoch is over.
  void serve_to_end();
  [[nodiscard]] WorkerEffort effort() const;

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  struct OpenBuffer {
    MailboxState* box;
    std::size_t link;
  };

  // Returns true if it had to send a parcel.
  bool pack(MailboxState& box, std::size_t to, const void* message, std::size_t bytes);
  void ship(MailboxState& box, std::size_t link);
  bool ship_the_rest();

  // Returns true if there was anything to do.
  bool serve();
  void serve_until(const std::function<bool()>& done);
  void handle(const Packet& parcel);
  void relay(MailboxState& box, const Buffer& messages);

  Epoch& epoch_;
  const Routes& routes_;
  WorkerInfo info_;
  FlowControl flow_;
  std::deque<OpenBuffer> open_;
  std::vector<Packet> packets_;
  bool is_in_handler_ = false;
  bool is_body_done_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::duration idle_{};
  WorkerEffort effort_;
};

}  // namespace hmr::detail
