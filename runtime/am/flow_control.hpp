// One worker's account of its parcels, which bounds the memory that they take.
//
// A link has credits, and gets one back for each parcel that has been handled; so no inbox grows
// without bound. A body waits while its worker is congested. A handler cannot, or two would wait
// for each other. Instead, what it ships then keeps the parcel that caused it from being settled,
// and so the congestion travels back to the body that started it all. Causes form no cycle.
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

  void begin_handling(const Packet::Head& parcel) { at_hand_ = Cause{parcel}; }
  void end_handling();

 private:
  static constexpr std::uint32_t kNoCause = 0;

  struct Cause {
    Packet::Head parcel;
    std::size_t unsettled = 0;  // of those that it caused
  };

  void return_credit(std::uint32_t link);
  void settle(std::uint32_t cause);
  void acknowledge(const Packet::Head& parcel, Packet::Kind kind);

  Epoch& epoch_;
  std::size_t index_;
  std::vector<std::uint32_t> unhandled_;                 // by link
  std::map<std::uint32_t, std::deque<Packet>> waiting_;  // for a credit, by link
  std::size_t unsettled_ = 0;
  std::optional<Cause> at_hand_;
  std::uint32_t next_cause_ = kNoCause + 1;
  std::map<std::uint32_t, Cause> causes_;
};

}  // namespace hmr::detail
