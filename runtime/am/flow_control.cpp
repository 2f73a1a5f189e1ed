#include "am/flow_control.hpp"

#include <utility>

namespace hmr::detail {

FlowControl::FlowControl(Epoch& epoch, std::size_t index)
    : epoch_(epoch), index_(index), unhandled_(epoch.routes().links()) {}

bool FlowControl::is_congested() const {
  constexpr std::size_t kFullLinks = 4;  // enough to keep a worker busy for a round trip
  return !waiting_.empty() || unsettled_ >= kFullLinks * epoch_.credits();
}

void FlowControl::ship(Packet parcel) {
  parcel.head.cause = kNoCause;
  if (being_handled_ && is_congested()) {
    parcel.head.cause = next_cause_;
    ++being_handled_->unsettled;
  }
  ++unsettled_;
  const std::uint32_t link = parcel.head.link;
  if (unhandled_[link] == epoch_.credits()) return waiting_[link].push_back(std::move(parcel));
  ++unhandled_[link];
  epoch_.dispatch(std::move(parcel), index_);
}

void FlowControl::take_receipt(const Packet::Head& receipt) {
  if (receipt.kind != Packet::Kind::kSettled) return_credit(receipt.link);
  if (receipt.kind != Packet::Kind::kHandled) settle(receipt.cause);
}

void FlowControl::end_handling() {
  const Cause handled = std::exchange(being_handled_, std::nullopt).value_or(Cause{});
  if (handled.unsettled == 0) return acknowledge(handled.parcel, Packet::Kind::kHandledAndSettled);
  acknowledge(handled.parcel, Packet::Kind::kHandled);
  causes_.emplace(next_cause_, handled);
  do {
    ++next_cause_;
  } while (next_cause_ == kNoCause || causes_.contains(next_cause_));
}

void FlowControl::return_credit(std::uint32_t link) {
  const auto queue = waiting_.find(link);
  if (queue == waiting_.end()) {
    --unhandled_[link];
    return;
  }
  epoch_.dispatch(std::move(queue->second.front()), index_);
  queue->second.pop_front();
  if (queue->second.empty()) waiting_.erase(queue);
}

void FlowControl::settle(std::uint32_t cause) {
  --unsettled_;
  if (const auto held = causes_.find(cause);
      held != causes_.end() && --held->second.unsettled == 0) {
    acknowledge(held->second.parcel, Packet::Kind::kSettled);
    causes_.erase(held);
  }
  epoch_.end_work();
}

void FlowControl::acknowledge(const Packet::Head& parcel, Packet::Kind kind) {
  Packet::Head receipt = parcel;
  receipt.kind = kind;
  std::swap(receipt.from, receipt.to);
  epoch_.dispatch({receipt}, index_);
}

}  // namespace hmr::detail
