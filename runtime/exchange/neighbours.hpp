#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/channel.hpp"

namespace hmr::detail {

// Who shares memory with whom.
struct Neighbours {
  std::vector<bool> maps_mine;  // by rank: whether that other rank can map this one's segments
  // These two are the same on all ranks.
  bool any_share = false;
  std::optional<std::string> why_not_all;
};

// Collective the first time, when the ranks of each host try to map each other's memory: a host's
// name proves nothing, since containers may have the same one.
const Neighbours& neighbours_of(Channel& channel);

}  // namespace hmr::detail
