// One worker's credit-based flow control, which bounds the memory that parcels take. A parcel is a
// buffer of aggregated messages.
//
// Each link has credits, and regains one for each parcel that has been handled, so no inbox grows
// without bound. A body waits while its worker is congested. A handler cannot wait, or two handlers
// could deadlock. Instead, the parcels that a congested handler sends keep the parcel that caused
// them from being settled, so the backpressure reaches the body that started the chain. Causes
// never form a cycle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "am/epoch.hpp"
#include "am/packet.hpp"

namespace hmr::detail {

class FlowControl {
 public:
  FlowControl(Epoch& epoch, std::size_t index);

  [[nodiscard]] bool is_congested() const;

  void ship(Packet parcel);
  void take_receipt(const Packet::Head& receipt);

  void begin_handling(const Packet::Head& parcel) { being_handled_ = Cause{parcel}; }
  void end_handling();

 private:
  static constexpr std::uint32_t kNoCause = 0;

  struct Cause {
    Packet::Head parcel;
    std::size_t unsettled = 0;  // how many of the parcels that it caused
  };

  void return_credit(std::uint32_t link);
  void settle(std::uint32_t cause);
  void acknowledge(const Packet::Head& parcel, Packet::Kind kind);

  Epoch& epoch_;
  std::size_t index_;
  std::vector<std::uint32_t> unhandled_;  // by link
  // By link, the packets that wait for a credit.
  std::map<std::uint32_t, std::deque<Packet>> waiting_;
  std::size_t unsettled_ = 0;
  std::optional<Cause> being_handled_;
  std::uint32_t next_cause_ = kNoCause + 1;
  std::map<std::uint32_t, Cause> causes_;
};

}  // namespace hmr::detail
