#include "exchange/exchange.hpp"

#include <algorithm>
#include <utility>

#include "base/pack.hpp"
#include "exchange/block_store.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {

Exchange::Exchange(Channel& channel, std::size_t backlog_limit,
                   const ExchangeOptions& exchange_options, Receiver receiver)
    : channel_(channel),
      block_port_(channel),
      handle_port_(channel),
      kind_(exchange_options.channel),
      rank_(channel.rank()),
      backlog_limit_(backlog_limit),
      shared_memory_limit_(exchange_options.shared_memory_limit),
      receiver_(std::move(receiver)) {
  if (uses_files()) {
    block_store_ = make_file_block_store(rank_, exchange_options.folder);
  } else if (kind_ != ChannelKind::kNetwork && channel.size() > 1) {
    neighbours_ = &neighbours_of(channel);
    if (kind_ == ChannelKind::kSharedMemory || neighbours_->any_share) {
      block_store_ = make_memory_block_store(rank_);
    }
  }
  // Blocks are received at once, or they would pile up on a rank that waits with no tasks left.
  block_port_.forward_to([this](Message message) { accept_from_peer(std::move(message)); });
}

std::optional<BlockHandle> Exchange::store(int owner, const Buffer& bytes) {
  if (!block_store_ || bytes.is_on_device()) return std::nullopt;
  if (uses_files()) return block_store_->put(bytes);
  if (owner == rank_ || offered_bytes_.fetch_add(bytes.size()) >= shared_memory_limit_) {
    return std::nullopt;
  }
  if (kind_ != ChannelKind::kAuto) return block_store_->put(bytes);
  if (!neighbours_->maps_mine[owner] || bytes.size() < kLeastSharedBytes || is_out_of_memory_) {
    return std::nullopt;
  }
  try {
    return block_store_->put(bytes);
  } catch (const Error&) {
    is_out_of_memory_ = true;
    return std::nullopt;
  }
}

void Exchange::send(int owner, std::uint64_t bucket, ShuffleBlock block) {
  const std::size_t size = block.bytes.size();
  const std::optional<BlockHandle> handle = store(owner, block.bytes);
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
  if (!block_store_) return;
  if (uses_files()) on_all_ranks(channel_, [&] { block_store_->seal(); });
  // Shared memory is mapped whole, but files may hold more than fits in memory.
  const std::size_t at_a_time = uses_files() ? 16 : SIZE_MAX;
  std::ranges::stable_sort(handles_, {}, &Message::peer);
  on_all_ranks(channel_, [&] {
    for (auto next = handles_.begin(); next != handles_.end();) {
      const int sender = next->peer;
      std::vector<BlockHandle> some;
      for (const Message& each : std::span(next, handles_.end())) {
        if (each.peer != sender || some.size() == at_a_time) break;
        some.push_back(unpack<BlockHandle>(each.body));
      }
      for (Buffer& bytes : block_store_->fetch(sender, some)) {
        accept({sender, next++->words, std::move(bytes)});
      }
    }
  });
  block_store_.reset();
}

}  // namespace hmr::detail
