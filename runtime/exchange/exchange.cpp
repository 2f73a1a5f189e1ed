#include "exchange/exchange.hpp"

#include <algorithm>
#include <utility>

#include "base/pack.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {

Exchange::Exchange(Channel& channel, std::size_t backlog_limit,
                   const ExchangeOptions& exchange_options, Receiver receiver)
    : channel_(channel),
      block_port_(channel),
      handle_port_(channel),
      router_(channel, exchange_options),
      uses_files_(exchange_options.channel == ChannelKind::kFiles),
      rank_(channel.rank()),
      backlog_limit_(backlog_limit),
      receiver_(std::move(receiver)) {
  // Blocks are received at once, or they would pile up on a rank that waits with no tasks left.
  block_port_.forward_to([this](Message message) { accept_from_peer(std::move(message)); });
}

void Exchange::send(int owner, std::uint64_t bucket, ShuffleBlock block) {
  const std::size_t size = block.bytes.size();
  const std::optional<BlockHandle> handle = router_.store(owner, block.bytes);
  if (handle) stored_bytes_ += size;
  Message message{owner,
                  {bucket, block.order.split, block.order.part},
                  handle ? pack(*handle) : std::move(block.bytes)};

  throw_if_receiver_failed();
  if (owner == rank_ && !handle) return accept(std::move(message));
  const std::scoped_lock lock(mutex_);
  if (owner != rank_) {
    queued_ += message.body.size() + 1;
    outbox_.push_back({handle ? &handle_port_ : &block_port_, std::move(message), size});
  } else {
    handles_.push_back(std::move(message));
  }
}

bool Exchange::pump() {
  const std::scoped_lock lock(mutex_);
  bool moved = !outbox_.empty();
  for (Outgoing& outgoing : std::exchange(outbox_, {})) {
    sent_bytes_ += outgoing.block_bytes;
    if (outgoing.port == &handle_port_)
      channel_.count_sent(outgoing.message.peer, outgoing.block_bytes);
    outgoing.port->send(TrafficClass::kBulk, std::move(outgoing.message));
  }
  unsent_ = channel_.unsent_bytes();
  queued_ = 0;
  while (std::optional<Message> message = handle_port_.receive()) {
    handles_.push_back(std::move(*message));
    moved = true;
  }
  return moved;
}

void Exchange::finish() {
  pump();
  fetch_stored_blocks();
  if (receiver_) on_all_ranks(channel_, [&] { throw_if_receiver_failed(); });
}

void Exchange::accept(Message message) {
  const auto [bucket, split, part] = message.words;
  receiver_(bucket, {{split, part}, std::move(message.body)});
}

// The coordinator may be inside any collective, so the failure is thrown later, by a task or at the
// end of the exchange.
void Exchange::accept_from_peer(Message message) {
  try {
    accept(std::move(message));
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
  }
}

void Exchange::throw_if_receiver_failed() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void Exchange::fetch_stored_blocks() {
  std::map<int, std::vector<BlockHandle>> by_sender;
  std::map<int, std::vector<const Message*>> messages;
  for (const Message& each : handles_) {
    by_sender[each.peer].push_back(unpack<BlockHandle>(each.body));
    messages[each.peer].push_back(&each);
  }
  router_.fetch_all(by_sender, [&](int sender, std::size_t index, Buffer bytes) {
    accept({sender, messages[sender][index]->words, std::move(bytes)});
  });
}

}  // namespace hmr::detail
