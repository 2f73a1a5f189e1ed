#include "exchange/exchange.hpp"

#include <algorithm>
#include <utility>

#include "base/pack.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {

std::vector<Batch> decode_all(Schema schema, const std::vector<ShuffleBlock>& parcels) {
  std::vector<Batch> batches;
  batches.reserve(parcels.size());
  for (const ShuffleBlock& parcel : parcels) batches.push_back(Batch::decode(schema, parcel.bytes));
  return batches;
}

Exchange::Exchange(Channel& channel, std::size_t backlog_limit,
                   const ExchangeOptions& exchange_options, Receiver receiver)
    : channel_(channel),
      parcel_port_(channel),
      receipt_port_(channel),
      router_(channel, exchange_options),
      uses_files_(exchange_options.channel == ChannelKind::kFiles),
      rank_(channel.rank()),
      backlog_limit_(backlog_limit),
      receiver_(std::move(receiver)) {
  // Blocks are received at once, or they would pile up on a rank that waits with no tasks left.
  parcel_port_.forward_to([this](Message message) { accept_from_peer(std::move(message)); });
}

void Exchange::send(int owner, std::uint64_t bucket, ShuffleBlock parcel) {
  const std::size_t size = parcel.bytes.size();
  const std::optional<BlockHandle> receipt = router_.deposit(owner, parcel.bytes);
  if (receipt) deposited_bytes_ += size;
  Message message{owner,
                  {bucket, parcel.order.split, parcel.order.part},
                  receipt ? pack(*receipt) : std::move(parcel.bytes)};

  throw_if_receiver_failed();
  if (owner == rank_ && !receipt) return accept(std::move(message));
  const std::scoped_lock lock(mutex_);
  if (owner != rank_) {
    queued_ += message.body.size() + 1;
    outbox_.push_back({receipt ? &receipt_port_ : &parcel_port_, std::move(message), size});
  } else {
    receipts_.push_back(std::move(message));
  }
}

bool Exchange::pump() {
  const std::scoped_lock lock(mutex_);
  bool moved = !outbox_.empty();
  for (Outgoing& outgoing : std::exchange(outbox_, {})) {
    sent_bytes_ += outgoing.parcel_bytes;
    if (outgoing.port == &receipt_port_)
      channel_.count_sent(outgoing.message.peer, outgoing.parcel_bytes);
    outgoing.port->send(TrafficClass::kBulk, std::move(outgoing.message));
  }
  unsent_ = channel_.unsent_bytes();
  queued_ = 0;
  while (std::optional<Message> message = receipt_port_.receive()) {
    receipts_.push_back(std::move(*message));
    moved = true;
  }
  return moved;
}

Inbox Exchange::take_inbox() {
  pump();
  redeem_receipts();
  if (receiver_) on_all_ranks(channel_, [&] { throw_if_receiver_failed(); });
  for (auto& [bucket, parcels] : inbox_) std::ranges::sort(parcels, {}, &ShuffleBlock::order);
  return std::move(inbox_);
}

void Exchange::accept(Message message) {
  const auto [bucket, split, part] = message.words;
  ShuffleBlock parcel{{split, part}, std::move(message.body)};
  if (receiver_) return receiver_(bucket, parcel);
  const std::scoped_lock lock(mutex_);
  inbox_[bucket].push_back(std::move(parcel));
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

void Exchange::redeem_receipts() {
  std::map<int, std::vector<BlockHandle>> by_sender;
  std::map<int, std::vector<const Message*>> messages;
  for (const Message& each : receipts_) {
    by_sender[each.peer].push_back(unpack<BlockHandle>(each.body));
    messages[each.peer].push_back(&each);
  }
  router_.redeem(by_sender, [&](int sender, std::size_t index, Buffer bytes) {
    accept({sender, messages[sender][index]->words, std::move(bytes)});
  });
}

}  // namespace hmr::detail
