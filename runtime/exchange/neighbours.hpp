#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/channel.hpp"

namespace hmr::detail {

// Which ranks can share memory.
struct Neighbours {
  std::vector<bool> maps_mine;  // for each other rank, whether it can map this rank's segments
  // These two are the same on all ranks.
  bool any_share = false;
  std::optional<std::string> why_not_all;
};

// The first call is collective: the ranks of each host try to map each other's memory. Host names
// prove nothing, since two containers may have the same one.
const Neighbours& neighbours_of(Channel& channel);

}  // namespace hmr::detail
