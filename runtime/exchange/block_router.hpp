// Decides which of an exchange's parcels pass through a depot, and fetches those that came so.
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
  // Under kAuto a smaller parcel goes as a message: it is copied faster than its system call
  // returns and its pages are mapped.
  static constexpr std::size_t kLeastSharedBytes = std::size_t{16} << 10;

  // Collective.
  BlockRouter(Channel& channel, const ExchangeOptions& exchange_options);

  // Any thread may call it. Empty if the bytes themselves are to go. Throws if they must pass
  // through the depot and cannot.
  std::optional<BlockHandle> deposit(int receiver, const Buffer& bytes);

  // Collective, after the last deposit of all ranks. Gives `take` the bytes of each receipt.
  void redeem(const std::map<int, std::vector<BlockHandle>>& by_sender,
              const std::function<void(int sender, std::size_t index, Buffer)>& take);

 private:
  Channel& channel_;
  int rank_;
  ChannelKind kind_;
  const Neighbours* neighbours_ = nullptr;
  std::unique_ptr<BlockStore> block_store_;  // on all ranks or on none
  std::uint64_t shared_room_;
  std::atomic<std::uint64_t> offered_bytes_ = 0;
  std::atomic<bool> is_out_of_room_ = false;
};

}  // namespace hmr::detail
