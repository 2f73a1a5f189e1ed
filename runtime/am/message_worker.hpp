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

class alignas(Buffer::kAlignment) Clerk {
 public:
  Clerk(Epoch& epoch, std::size_t index);
  Clerk(const Clerk&) = delete;
  Clerk& operator=(const Clerk&) = delete;

  [[nodiscard]] const Desk& desk() const { return desk_; }

  // Throws at a body whose epoch has failed, to cut it short.
  void post(Box& box, std::size_t to, const void* message, std::size_t bytes);
  // What `handle` sends does not wait, and what it throws fails the epoch. Then it is not called.
  void as_handler(const std::function<void()>& handle);
  // After the body: serves until the epoch is over.
  void attend();

 private:
  struct OpenTray {
    Box* box;
    std::size_t link;
  };

  // True if it had to ship a parcel.
  bool pack(Box& box, std::size_t to, const void* message, std::size_t bytes);
  void ship(Box& box, std::size_t link);
  bool ship_the_rest();

  // True if there was anything to do.
  bool serve();
  void serve_until(const std::function<bool()>& done);
  void handle(const Letter& parcel);
  void relay(Box& box, const Buffer& messages);

  Epoch& epoch_;
  const Routes& routes_;
  Desk desk_;
  Ledger ledger_;
  std::deque<OpenTray> open_;
  std::vector<Letter> letters_;
  bool is_in_handler_ = false;
  bool is_body_done_ = false;
};

}  // namespace hmr::detail
