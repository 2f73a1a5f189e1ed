#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "net/transport.hpp"

namespace hmr::detail {

// The transports of a cluster whose ranks are threads of this process. Each frame is delayed by a
// time that `seed` decides, so that frames of different senders and classes overtake each other.
std::vector<std::unique_ptr<Transport>> make_local_transports(
    int ranks, std::uint64_t seed, const std::function<void()>& before_send = {});

}  // namespace hmr::detail
