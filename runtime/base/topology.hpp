// This host's processors, as hwloc sees them, and a rank's share of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace hmr::detail {

using Cpus = std::vector<int>;  // the system's numbers, ascending

struct Placement {
  std::string host;
  Cpus cpus;                     // the process's affinity mask
  std::size_t host_cpus = 0;     // how many the process could have been given
  std::size_t cores = 0;         // in the mask
  std::vector<Cpus> numa_nodes;  // the mask, divided by NUMA node

  std::size_t quota = SIZE_MAX;  // the cores that the ranks of the host may keep busy together
  bool is_thread_bound = false;  // OpenMP has bound the main thread, and so all that it starts

  auto fields() {
    return std::tie(host, cpus, host_cpus, cores, numa_nodes, quota, is_thread_bound);
  }
};

// The placement is read once for each process.
const Placement& this_placement();
void bind_this_thread(const Cpus& cpus);
// For a thread that HMR has started: undoes the binding that it has inherited from OpenMP.
void unbind_this_thread();

// Workers that share a NUMA node. `cpus` is empty if they are not to be bound.
struct CpuGroup {
  int threads;
  Cpus cpus;
};

// Ranks whose affinity masks overlap divide those CPUs, unless `threads` is given.
std::vector<CpuGroup> cpu_groups(const std::vector<Placement>& ranks, std::size_t rank,
                                 std::optional<int> threads);

// Returns a rank that is bound to one core while other cores of its host are idle.
std::optional<std::size_t> find_confined_rank(const std::vector<Placement>& ranks);

}  // namespace hmr::detail
