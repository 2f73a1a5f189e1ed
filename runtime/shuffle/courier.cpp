#include "shuffle/courier.hpp"

#include "net/on_all_ranks.hpp"
#include "shuffle/file_depot.hpp"
#include "shuffle/memory_depot.hpp"

namespace hmr::detail {

Courier::Courier(Channel& channel, const Carriage& carriage)
    : channel_(channel), rank_(channel.rank()), kind_(carriage.channel) {
  if (kind_ == ChannelKind::kFiles) {
    depot_ = make_file_depot(rank_, carriage.folder);
  } else if (kind_ != ChannelKind::kNetwork && channel.size() > 1) {
    neighbours_ = &neighbours_of(channel);
    if (kind_ == ChannelKind::kSharedMemory || neighbours_->any_share) {
      depot_ = make_memory_depot(rank_);
    }
  }
}

std::optional<Receipt> Courier::deposit(int receiver, const Buffer& bytes) {
  if (!depot_ || bytes.is_on_device()) return std::nullopt;
  if (receiver == rank_ && kind_ != ChannelKind::kFiles) return std::nullopt;
  if (kind_ != ChannelKind::kAuto) return depot_->put(bytes);

  if (!neighbours_->maps_mine[receiver] || bytes.size() < kLeastSharedBytes || is_out_of_room_) {
    return std::nullopt;
  }
  try {
    return depot_->put(bytes);
  } catch (const Error&) {
    is_out_of_room_ = true;
    return std::nullopt;
  }
}

std::map<int, std::vector<Buffer>> Courier::redeem(
    const std::map<int, std::vector<Receipt>>& by_sender) {
  std::map<int, std::vector<Buffer>> fetched;
  if (!depot_) return fetched;
  if (depot_->needs_seal()) on_all_ranks(channel_, [&] { depot_->seal(); });
  on_all_ranks(channel_, [&] {
    for (const auto& [sender, receipts] : by_sender) {
      fetched[sender] = depot_->fetch(sender, receipts);
    }
  });
  depot_.reset();
  return fetched;
}

}  // namespace hmr::detail
