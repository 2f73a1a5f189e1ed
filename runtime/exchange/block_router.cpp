#include "exchange/block_router.hpp"

#include "exchange/file_block_store.hpp"
#include "exchange/memory_block_store.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {

Courier::Courier(Channel& channel, const Carriage& carriage)
    : channel_(channel),
      rank_(channel.rank()),
      kind_(carriage.channel),
      shared_room_(carriage.shared_room) {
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
  if (kind_ != ChannelKind::kFiles && offered_bytes_.fetch_add(bytes.size()) >= shared_room_) {
    return std::nullopt;
  }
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

void Courier::redeem(const std::map<int, std::vector<Receipt>>& by_sender,
                     const std::function<void(int, std::size_t, Buffer)>& take) {
  if (!depot_) return;
  if (depot_->needs_seal()) on_all_ranks(channel_, [&] { depot_->seal(); });
  // Shared memory is mapped whole, but files may hold more than fits.
  const std::size_t at_a_time = kind_ == ChannelKind::kFiles ? 16 : SIZE_MAX;
  on_all_ranks(channel_, [&] {
    for (const auto& [sender, receipts] : by_sender) {
      for (std::size_t next = 0; next < receipts.size();) {
        const auto some =
            std::span(receipts).subspan(next, std::min(at_a_time, receipts.size() - next));
        for (Buffer& bytes : depot_->fetch(sender, some)) take(sender, next++, std::move(bytes));
      }
    }
  });
  depot_.reset();
}

}  // namespace hmr::detail
