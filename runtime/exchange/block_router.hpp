// Decides which blocks of an exchange pass through a BlockStore, and fetches those blocks.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "exchange/block_store.hpp"
#include "exchange/exchange_options.hpp"
#include "exchange/neighbours.hpp"
#include "net/channel.hpp"

namespace hmr::detail {

class BlockRouter {
 public:
  // Under kAuto a smaller block is sent as a message, since copying it costs less than a system
  // call and mapping its pages.
  static constexpr std::size_t kLeastSharedBytes = std::size_t{16} << 10;

  // Collective.
  BlockRouter(Channel& channel, const ExchangeOptions& exchange_options);

  // Stores a block and returns its handle, or returns nothing if the block should be sent as a
  // message. Throws if the block must be stored and cannot be. Any thread may call it.
  std::optional<BlockHandle> store(int receiver, const Buffer& bytes);

  // Collective, after all ranks' last `store`. Calls `take` with the bytes of each handle.
  void fetch_all(const std::map<int, std::vector<BlockHandle>>& by_sender,
                 const std::function<void(int sender, std::size_t index, Buffer)>& take);

 private:
  Channel& channel_;
  int rank_;
  ChannelKind kind_;
  const Neighbours* neighbours_ = nullptr;
  std::unique_ptr<BlockStore> block_store_;  // on all ranks or on none
  std::uint64_t shared_memory_limit_;
  std::atomic<std::uint64_t> offered_bytes_ = 0;
  std::atomic<bool> is_out_of_memory_ = false;
};

}  // namespace hmr::detail
