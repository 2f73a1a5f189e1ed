#pragma once

#include <string>

#include <hmr/runtime/config.hpp>

#include "net/channel.hpp"

namespace hmr::detail {

// How one exchange carries its parcels to other ranks. It is the same on all of them.
struct ExchangeOptions {
  // kAuto is shared memory within a host, and the network between hosts.
  ChannelKind channel = ChannelKind::kNetwork;
  std::string folder{};                    // for kFiles; all ranks see it
  std::uint64_t shared_room = UINT64_MAX;  // what a rank has beyond it goes by the network
};

// Collective. If the ranks cannot use this carriage, all throw the same hmr::Error with the reason.
// Makes the folder if it is missing.
void check_exchange_options(Channel& channel, const ExchangeOptions& exchange_options);

}  // namespace hmr::detail
