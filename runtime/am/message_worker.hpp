// One worker during an epoch: it packs messages into parcels, and hands those that come to their
// handlers. All of that happens on its own thread, one handler at a time, so none needs a lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include <hmr/runtime/mail.hpp>

#include "am/epoch.hpp"
#include "am/flow_control.hpp"

namespace hmr::detail {

class alignas(Buffer::kAlignment) MessageWorker {
 public:
  MessageWorker(Epoch& epoch, std::size_t index);
  MessageWorker(const MessageWorker&) = delete;
  MessageWorker& operator=(const MessageWorker&) = delete;

  [[nodiscard]] const WorkerInfo& info() const { return info_; }

  // Throws at a body whose epoch has failed, to cut it short.
  void post(MailboxState& box, std::size_t to, const void* message, std::size_t bytes);
  // What `handle` sends does not wait, and what it throws fails the epoch. Then it is not called.
  void as_handler(const std::function<void()>& handle);
  // After the body: serves until the epoch is over.
  void attend();

 private:
  struct OpenBuffer {
    MailboxState* box;
    std::size_t link;
  };

  // True if it had to ship a parcel.
  bool pack(MailboxState& box, std::size_t to, const void* message, std::size_t bytes);
  void ship(MailboxState& box, std::size_t link);
  bool ship_the_rest();

  // True if there was anything to do.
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
};

}  // namespace hmr::detail
