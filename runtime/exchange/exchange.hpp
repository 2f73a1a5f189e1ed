// Carries the blocks that a phase's tasks produce to other ranks, while the tasks are still
// running.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/buffer.hpp"
#include "exchange/block_store.hpp"
#include "exchange/exchange_options.hpp"
#include "exchange/neighbours.hpp"
#include "net/channel.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {

struct ShuffleBlock {
  Order order;
  Buffer bytes;
};

// Takes a rank's incoming blocks. Any thread may call it, and it may throw.
using Receiver = std::function<void(std::uint64_t bucket, const ShuffleBlock&)>;

class Exchange {
 public:
  // Under kAuto a smaller block is sent as a message, since copying it costs less than a system
  // call and mapping its pages.
  static constexpr std::size_t kLeastSharedBytes = std::size_t{16} << 10;

  // Collective: every rank creates its exchanges in the same order. Without a `receiver`, no rank
  // may send anything.
  Exchange(Channel& channel, std::size_t backlog_limit, const ExchangeOptions& exchange_options,
           Receiver receiver);

  // Any thread may call these two, and neither waits for the network. `send` throws an hmr::Error
  // if the block store has no space, or if the receiver has failed.
  void send(int owner, std::uint64_t bucket, ShuffleBlock block);

  // Whether so much is unsent that no further task should start.
  [[nodiscard]] bool is_congested() const { return queued_ + unsent_ > backlog_limit_; }

  // Passes queued blocks to the channel, and receives handles. Returns true if there were any.
  bool pump();
  [[nodiscard]] bool all_delivered() const { return queued_ == 0 && channel_.all_delivered(); }
  // The bytes sent to other ranks, by any channel.
  [[nodiscard]] std::uint64_t sent_bytes() const { return sent_bytes_; }
  // The part of `sent_bytes` that went through shared memory.
  [[nodiscard]] std::uint64_t shared_bytes() const {
    return uses_files() ? 0 : stored_bytes_.load();
  }
  // The bytes that went through files, including this rank's own buckets.
  [[nodiscard]] std::uint64_t filed_bytes() const { return stored_bytes_ - shared_bytes(); }

  // Collective, once `all_delivered` has been true on every rank. If any rank cannot fetch or
  // receive its blocks, all throw the same hmr::Error.
  void finish();

 private:
  struct Outgoing {
    Port* port;
    Message message;
    std::uint64_t block_bytes;
  };

  [[nodiscard]] bool uses_files() const { return kind_ == ChannelKind::kFiles; }
  // Puts a block into the block store, or returns nothing if it should be sent as a message. Throws
  // if the block must be stored and cannot be.
  std::optional<BlockHandle> store(int owner, const Buffer& bytes);
  void accept(Message message);
  void accept_from_peer(Message message);
  void throw_if_receiver_failed();
  void fetch_stored_blocks();

  Channel& channel_;
  Port block_port_;
  Port handle_port_;
  ChannelKind kind_;
  int rank_;
  std::size_t backlog_limit_;
  std::atomic<std::size_t> queued_ = 0;  // bytes in the outbox, plus one for each message
  std::atomic<std::size_t> unsent_ = 0;  // bytes in the channel
  std::uint64_t sent_bytes_ = 0;

  std::unique_ptr<BlockStore> block_store_;  // on all ranks or on none
  const Neighbours* neighbours_ = nullptr;
  std::uint64_t shared_memory_limit_;
  std::atomic<std::uint64_t> offered_bytes_ = 0;
  std::atomic<std::uint64_t> stored_bytes_ = 0;
  std::atomic<bool> is_out_of_memory_ = false;

  std::mutex mutex_;
  std::vector<Outgoing> outbox_;
  std::vector<Message> handles_;
  Receiver receiver_;
  std::exception_ptr failure_;  // what the receiver threw on a block from another rank
};

}  // namespace hmr::detail
