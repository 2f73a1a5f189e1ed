#include <exception>
#include <thread>
#include <vector>

#include <hmr/runtime/local_cluster.hpp>

#include "exec/engine.hpp"
#include "net/local_transport.hpp"

namespace hmr::detail {

void run_local_cluster(const LocalCluster& cluster, const std::function<void(EnginePtr)>& main) {
  this_placement();  // reads the environment, so it must run before there are threads
  auto transports = make_local_transports(cluster.ranks, cluster.seed, cluster.before_send);
  std::vector<std::exception_ptr> failures(cluster.ranks);
  const auto run_rank = [&](int rank) {
    const auto member = std::make_shared<Cluster>(std::move(transports[rank]));
    std::optional<std::string> error;
    try {
      main(std::make_shared<Engine>(member, cluster.config, cluster.tuning));
    } catch (...) {
      failures[rank] = std::current_exception();
      error = current_fault().what;
    }
    member->leave(error);
  };
  {
    std::vector<std::jthread> ranks;
    for (int rank = 1; rank < cluster.ranks; ++rank) ranks.emplace_back(run_rank, rank);
    run_rank(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace hmr::detail
