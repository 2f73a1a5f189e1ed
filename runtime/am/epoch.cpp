#include "am/epoch.hpp"

#include <bit>
#include <utility>

#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

constexpr Quiescence::Flags kHasFailed = 2;
constexpr unsigned kFirstReasonBit = 2;

}  // namespace

Epoch::Epoch(Channel& channel, const Routes& routes,
             std::vector<std::shared_ptr<MailboxState>> boxes, std::size_t credits)
    : channel_(channel),
      routes_(routes),
      boxes_(std::move(boxes)),
      credits_(credits),
      port_(channel),
      quiescence_(channel),
      inboxes_(routes.workers_here()),
      unfinished_(routes.workers_here()) {
  for (std::size_t number = 0; number < boxes_.size(); ++number) boxes_[number]->number = number;
}

void Epoch::dispatch(Packet packet, std::size_t by_index) {
  const std::size_t to = packet.head.to;
  if (routes_.is_here(to)) return inboxes_[to - routes_.first_here()].put(std::move(packet));
  if (by_index != 0) return inboxes_.front().put(std::move(packet));
  const TrafficClass traffic_class =
      packet.is_parcel() ? TrafficClass::kBulk : TrafficClass::kControl;
  port_.send(traffic_class, {.peer = static_cast<int>(routes_.rank_of(to)),
                             .words = std::bit_cast<decltype(Message::words)>(packet.head),
                             .body = std::move(packet.messages)});
}

// join_wave reads these two counters in the opposite order, so any work that it counts as begun has
// also ended.
void Epoch::begin_work() {
  ++unfinished_;
  ++begun_;
}

void Epoch::end_work() {
  if (--unfinished_ == 0) inboxes_.front().notify();
}

void Epoch::fail(Fault fault) {
  if (has_failed_.exchange(true)) return;
  fault_ = std::move(fault);
  inboxes_.front().notify();
}

bool Epoch::poll() {
  bool moved = spans_ranks() && channel_.poll();
  while (std::optional<Message> message = port_.receive()) {
    dispatch({std::bit_cast<Packet::Head>(message->words), std::move(message->body)}, 0);
  }
  quiescence_.poll();
  if (has_failed_) {
    quiescence_.raise_alarm();
  } else if (quiescence_.is_alarmed()) {
    has_failed_ = true;
  }
  moved |= join_wave();
  if (quiescence_.outcome() && !is_over_.exchange(true)) {
    for (PacketQueue& inbox : inboxes_) inbox.notify();
    return true;
  }
  return moved;
}

bool Epoch::join_wave() {
  const std::uint64_t begun = begun_;
  if (!quiescence_.awaits_this_rank() || unfinished_ != 0) return false;
  const bool was_active = std::exchange(begun_at_last_wave_, begun) != begun;
  quiescence_.join((was_active ? Quiescence::kWasActive : 0) | (has_failed_ ? kHasFailed : 0) |
                   std::uint64_t{1} << (kFirstReasonBit + end_reason_));
  return true;
}

std::uint64_t Epoch::conclude() {
  poll_until(channel_, [&] { return channel_.all_sent(); });
  const Quiescence::Flags flags = quiescence_.outcome().value_or(0);
  if ((flags & kHasFailed) != 0) {
    for (const std::optional<Fault>& fault : all_gather(channel_, fault_)) {
      if (fault) fault->raise();
    }
  }
  return flags >> kFirstReasonBit;
}

}  // namespace hmr::detail
