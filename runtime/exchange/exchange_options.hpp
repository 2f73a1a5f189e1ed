#pragma once

#include <string>

#include <hmr/runtime/config.hpp>

#include "net/channel.hpp"

namespace hmr::detail {

// How an exchange carries its blocks to other ranks. All ranks have the same options.
struct ExchangeOptions {
  // kAuto is shared memory within a host, and the network between hosts.
  ChannelKind channel = ChannelKind::kNetwork;
  std::string folder{};                            // for kFiles; all ranks must see it
  std::uint64_t shared_memory_limit = UINT64_MAX;  // blocks beyond this many bytes use the network
};

// Collective. If the ranks cannot use these options, all throw the same hmr::Error with the reason.
// Creates the folder if it is missing.
void check_exchange_options(Channel& channel, const ExchangeOptions& exchange_options);

}  // namespace hmr::detail
