// A cluster inside one process, for tests: a thread per rank, and messages delayed at random.
#pragma once

#include <cstdint>
#include <functional>

#include <hmr/runtime/session.hpp>

namespace hmr::detail {

struct LocalCluster {
  int ranks = 1;
  std::uint64_t seed = 0;  // of the delays
  Config config{};
  Tuning tuning{};
  std::function<void()> before_send{};  // called for each frame; it may throw
};

// Runs `main` on every rank, then rethrows the exception of the lowest rank that had one.
void run_local_cluster(const LocalCluster& cluster, const std::function<void(EnginePtr)>& main);

}  // namespace hmr::detail
