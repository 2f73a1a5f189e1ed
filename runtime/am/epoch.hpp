// The state that the workers of one rank share during an epoch: their inboxes, the count of
// unfinished work, and the first failure. Worker 0 is the thread that owns the network.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "am/mailbox_state.hpp"
#include "am/packet.hpp"
#include "am/quiescence.hpp"
#include "am/routes.hpp"
#include "base/fault.hpp"
#include "net/channel.hpp"

namespace hmr::detail {

class Epoch {
 public:
  // Collective, but does not wait. Each worker's body counts as unfinished work from the start.
  Epoch(Channel& channel, const Routes& routes, std::vector<std::shared_ptr<MailboxState>> boxes,
        std::size_t credits);

  [[nodiscard]] const Routes& routes() const { return routes_; }
  [[nodiscard]] std::size_t credits() const { return credits_; }
  [[nodiscard]] bool spans_ranks() const { return channel_.size() > 1; }
  [[nodiscard]] MailboxState& box(std::size_t number) const { return *boxes_[number]; }
  [[nodiscard]] bool has(const MailboxState& box) const {
    return box.number < boxes_.size() && boxes_[box.number].get() == &box;
  }
  [[nodiscard]] PacketQueue& inbox(std::size_t index) { return inboxes_[index]; }

  // A packet for another rank passes through the inbox of worker 0.
  void dispatch(Packet packet, std::size_t by_index);

  // A unit of work is a worker's body, or a parcel from its first message until it is settled.
  void begin_work();
  void end_work();
  [[nodiscard]] bool is_over() const { return is_over_; }

  // After this, messages are dropped on every rank that has heard of the failure.
  void fail(Fault fault);
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  // Only worker 0 may call the rest.

  // Returns true if anything was sent or received.
  bool poll();
  // The reason why this rank ends the epoch, as a number below kEndReasons. It must be set before
  // the rank's body ends.
  static constexpr unsigned kEndReasons = 62;
  void set_end_reason(unsigned end_reason) { end_reason_ = end_reason; }
  // Collective, once the epoch is over. Throws if any rank has failed. Returns a mask with a bit
  // for each reason that some rank gave.
  std::uint64_t conclude();

 private:
  bool join_wave();

  Channel& channel_;
  const Routes& routes_;
  std::vector<std::shared_ptr<MailboxState>> boxes_;
  std::size_t credits_;
  Port port_;
  Quiescence quiescence_;
  std::vector<PacketQueue> inboxes_;
  std::uint64_t begun_at_last_wave_ = 0;
  unsigned end_reason_ = 0;
  std::optional<Fault> fault_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_over_ = false;
  std::atomic<std::size_t> unfinished_;
  std::atomic<std::uint64_t> begun_ = 0;
};

}  // namespace hmr::detail
