// Takes what a phase's tasks produce to the ranks that own it, while they go on producing.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "base/buffer.hpp"
#include "exchange/block_router.hpp"
#include "exchange/exchange_options.hpp"
#include "net/channel.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {

struct ShuffleBlock {
  Order order;
  Buffer bytes;
};

std::vector<Batch> decode_all(Schema schema, const std::vector<ShuffleBlock>& parcels);

// The parcels of each bucket, in their order.
using Inbox = std::map<std::uint64_t, std::vector<ShuffleBlock>>;

// Takes a rank's parcels in place of its inbox. Any thread may call it, and it may throw.
using Receiver = std::function<void(std::uint64_t bucket, const ShuffleBlock&)>;

class Exchange {
 public:
  // Every rank makes one at the same point.
  Exchange(Channel& channel, std::size_t backlog_limit,
           const ExchangeOptions& exchange_options = {}, Receiver receiver = {});

  // Any thread may call these two. None waits for the network. `send` throws an hmr::Error if
  // the carriage has no room for the parcel, or if the receiver has failed.
  void send(int owner, std::uint64_t bucket, ShuffleBlock parcel);

  // Whether so much is unsent that no further task should start.
  [[nodiscard]] bool is_congested() const { return queued_ + unsent_ > backlog_limit_; }

  // Hands what was sent to the channel, and takes what has come. True if there was anything.
  bool pump();
  [[nodiscard]] bool all_delivered() const { return queued_ == 0 && channel_.all_delivered(); }
  // To other ranks, by any way.
  [[nodiscard]] std::uint64_t sent_bytes() const { return sent_bytes_; }
  // Of those, through shared memory.
  [[nodiscard]] std::uint64_t shared_bytes() const {
    return uses_files_ ? 0 : deposited_bytes_.load();
  }
  // Through files, with this rank's own buckets.
  [[nodiscard]] std::uint64_t filed_bytes() const {
    return uses_files_ ? deposited_bytes_.load() : 0;
  }

  // Call it once all_delivered() has been true on every rank. It is collective: if a rank cannot
  // fetch or receive its parcels, all throw the same hmr::Error.
  Inbox take_inbox();

 private:
  struct Outgoing {
    Port* port;
    Message message;
    std::uint64_t parcel_bytes;
  };

  void accept(Message message);
  void accept_from_peer(Message message);
  void throw_if_receiver_failed();
  void redeem_receipts();

  Channel& channel_;
  Port parcel_port_;
  Port receipt_port_;
  BlockRouter router_;
  bool uses_files_;
  int rank_;
  std::size_t backlog_limit_;
  std::atomic<std::size_t> queued_ = 0;  // bytes in the outbox, a byte more for each message
  std::atomic<std::size_t> unsent_ = 0;  // bytes in the channel
  std::atomic<std::uint64_t> deposited_bytes_ = 0;
  std::uint64_t sent_bytes_ = 0;

  std::mutex mutex_;
  std::vector<Outgoing> outbox_;
  std::vector<Message> receipts_;
  Inbox inbox_;
  Receiver receiver_;
  std::exception_ptr failure_;  // of the receiver, on a parcel from another rank
};

}  // namespace hmr::detail
