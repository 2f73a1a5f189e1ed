#include "exchange/block_router.hpp"

#include "exchange/file_block_store.hpp"
#include "exchange/memory_block_store.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {

BlockRouter::BlockRouter(Channel& channel, const ExchangeOptions& exchange_options)
    : channel_(channel),
      rank_(channel.rank()),
      kind_(exchange_options.channel),
      shared_memory_limit_(exchange_options.shared_memory_limit) {
  if (kind_ == ChannelKind::kFiles) {
    block_store_ = make_file_block_store(rank_, exchange_options.folder);
  } else if (kind_ != ChannelKind::kNetwork && channel.size() > 1) {
    neighbours_ = &neighbours_of(channel);
    if (kind_ == ChannelKind::kSharedMemory || neighbours_->any_share) {
      block_store_ = make_memory_block_store(rank_);
    }
  }
}

std::optional<BlockHandle> BlockRouter::store(int receiver, const Buffer& bytes) {
  if (!block_store_ || bytes.is_on_device()) return std::nullopt;
  if (receiver == rank_ && kind_ != ChannelKind::kFiles) return std::nullopt;
  if (kind_ != ChannelKind::kFiles &&
      offered_bytes_.fetch_add(bytes.size()) >= shared_memory_limit_) {
    return std::nullopt;
  }
  if (kind_ != ChannelKind::kAuto) return block_store_->put(bytes);

  if (!neighbours_->maps_mine[receiver] || bytes.size() < kLeastSharedBytes || is_out_of_memory_) {
    return std::nullopt;
  }
  try {
    return block_store_->put(bytes);
  } catch (const Error&) {
    is_out_of_memory_ = true;
    return std::nullopt;
  }
}

void BlockRouter::fetch_all(const std::map<int, std::vector<BlockHandle>>& by_sender,
                            const std::function<void(int, std::size_t, Buffer)>& take) {
  if (!block_store_) return;
  if (block_store_->needs_seal()) on_all_ranks(channel_, [&] { block_store_->seal(); });
  // Shared memory is mapped whole, but files may hold more than fits in memory.
  const std::size_t at_a_time = kind_ == ChannelKind::kFiles ? 16 : SIZE_MAX;
  on_all_ranks(channel_, [&] {
    for (const auto& [sender, handles] : by_sender) {
      for (std::size_t next = 0; next < handles.size();) {
        const auto some =
            std::span(handles).subspan(next, std::min(at_a_time, handles.size() - next));
        for (Buffer& bytes : block_store_->fetch(sender, some))
          take(sender, next++, std::move(bytes));
      }
    }
  });
  block_store_.reset();
}

}  // namespace hmr::detail
