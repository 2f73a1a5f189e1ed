#include "shuffle/exchange.hpp"

#include <algorithm>
#include <utility>

namespace hmr::detail {

std::vector<Batch> decode_all(Schema schema, const std::vector<Parcel>& parcels) {
  std::vector<Batch> batches;
  batches.reserve(parcels.size());
  for (const Parcel& parcel : parcels) batches.push_back(Batch::decode(schema, parcel.bytes));
  return batches;
}

std::vector<SplitRun> bucket_runs(std::uint64_t buckets, int ranks) {
  std::vector<SplitRun> runs(buckets);
  for (std::uint64_t bucket = 0; bucket < buckets; ++bucket) {
    runs[bucket] = {{bucket, bucket + 1}, owner_of(bucket, ranks)};
  }
  return runs;
}

Exchange::Exchange(Channel& channel, std::size_t backlog_limit)
    : channel_(channel),
      port_(channel),
      rank_(channel.rank()),
      ranks_(channel.size()),
      backlog_limit_(backlog_limit) {}

void Exchange::send(std::uint64_t bucket, Parcel parcel) {
  const int owner = owner_of(bucket, ranks_);
  const std::scoped_lock lock(mutex_);
  if (owner == rank_) {
    inbox_[bucket].push_back(std::move(parcel));
    return;
  }
  queued_ += parcel.bytes.size() + 1;
  outbox_.push_back(
      {owner, {bucket, parcel.order.split, parcel.order.part}, std::move(parcel.bytes)});
}

bool Exchange::pump() {
  const std::scoped_lock lock(mutex_);
  bool moved = !outbox_.empty();
  for (Message& message : std::exchange(outbox_, {})) {
    sent_bytes_ += message.body.size();
    port_.send(Lane::kBulk, std::move(message));
  }
  unsent_ = channel_.unsent_bytes();
  queued_ = 0;
  while (std::optional<Message> message = port_.receive()) {
    const auto [bucket, split, part] = message->words;
    inbox_[bucket].push_back({{split, part}, std::move(message->body)});
    moved = true;
  }
  return moved;
}

Inbox Exchange::take_inbox() {
  pump();
  for (auto& [bucket, parcels] : inbox_) std::ranges::sort(parcels, {}, &Parcel::order);
  return std::move(inbox_);
}

}  // namespace hmr::detail
