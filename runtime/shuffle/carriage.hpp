#pragma once

#include <string>

#include <hmr/runtime/config.hpp>

namespace hmr::detail {

// How one exchange carries its parcels to other ranks. It is the same on all of them.
struct Carriage {
  // kAuto is shared memory within a host, and the network between hosts.
  ChannelKind channel = ChannelKind::kNetwork;
  std::string folder{};  // for kFiles; all ranks see it
};

}  // namespace hmr::detail
