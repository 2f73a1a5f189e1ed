#include "base/topology.hpp"

#include <dlfcn.h>
#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>

#include "base/arithmetic.hpp"
#include "base/fault.hpp"
#include "base/limits.hpp"

namespace hmr::detail {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap empty_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

hwloc_topology_t load_topology() {
  // The plugins find only I/O devices, and loading them takes longer than a small job.
  constexpr const char* kPlugins = "HWLOC_PLUGINS_PATH";
  const bool hide_plugins = std::getenv(kPlugins) == nullptr;
  if (hide_plugins) setenv(kPlugins, "", 1);
  hwloc_topology_t topology = nullptr;
  const int status = hwloc_topology_init(&topology);
  if (hide_plugins) unsetenv(kPlugins);
  if (status != 0) throw_system_error("cannot start", "hwloc");

  hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  // This component visits every processor in turn, to learn what Linux has already said.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(topology) != 0) throw_system_error("cannot read", "the CPU topology");
  return topology;
}

hwloc_topology_t topology() {
  static hwloc_topology* const loaded = load_topology();
  return loaded;
}

Cpus common_cpus(hwloc_const_bitmap_t a, hwloc_const_bitmap_t b) {
  Cpus cpus;
  for (int cpu = hwloc_bitmap_first(a); cpu != -1; cpu = hwloc_bitmap_next(a, cpu)) {
    if (hwloc_bitmap_isset(b, cpu) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

// Returns the distinct, non-empty parts of `mask` that lie in objects of one type.
std::vector<Cpus> cut_by(hwloc_obj_type_t type, hwloc_const_bitmap_t mask) {
  std::set<Cpus> parts;
  for (hwloc_obj_t object = nullptr;
       (object = hwloc_get_next_obj_by_type(topology(), type, object)) != nullptr;) {
    parts.insert(common_cpus(object->cpuset, mask));
  }
  parts.erase(Cpus());
  return {parts.begin(), parts.end()};
}

// With OMP_PROC_BIND or OMP_PLACES, OpenMP binds the main thread to its first place, and g++'s does
// so before `main`. The places together are the mask that the process was given.
void add_openmp_places(hwloc_bitmap_t mask) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (std::ranges::none_of(std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"},
                           is_set)) {
    return;
  }
  auto* const count_places = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_num_places"));
  auto* const count_cpus =
      reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "omp_get_place_num_procs"));
  auto* const list_cpus =
      reinterpret_cast<void (*)(int, int*)>(dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids"));
  if (count_places == nullptr || count_cpus == nullptr || list_cpus == nullptr) return;
  for (int place = 0; place < count_places(); ++place) {
    Cpus cpus(count_cpus(place));
    list_cpus(place, cpus.data());
    for (const int cpu : cpus) hwloc_bitmap_set(mask, cpu);
  }
}

Placement read_placement() {
  const hwloc_const_bitmap_t allowed = hwloc_topology_get_allowed_cpuset(topology());
  const Bitmap mask = empty_bitmap();
  if (hwloc_get_cpubind(topology(), mask.get(), HWLOC_CPUBIND_THREAD) != 0) {
    hwloc_bitmap_copy(mask.get(), allowed);
  }
  const int own_cpus = hwloc_bitmap_weight(mask.get());
  add_openmp_places(mask.get());
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return {.host = host.data(),
          .cpus = common_cpus(allowed, mask.get()),
          .host_cpus = static_cast<std::size_t>(hwloc_bitmap_weight(allowed)),
          .cores = cut_by(HWLOC_OBJ_CORE, mask.get()).size(),
          .numa_nodes = cut_by(HWLOC_OBJ_NUMANODE, mask.get()),
          .quota = usable_cores(),
          .is_thread_bound = hwloc_bitmap_weight(mask.get()) != own_cpus};
}

bool overlap(const Placement& a, const Placement& b) {
  return a.host == b.host && std::ranges::any_of(a.cpus, [&](int cpu) {
           return std::ranges::binary_search(b.cpus, cpu);
         });
}

}  // namespace

const Placement& this_placement() {
  static const Placement placement = read_placement();
  return placement;
}

void bind_this_thread(const Cpus& cpus) {
  const Bitmap mask = empty_bitmap();
  for (const int cpu : cpus) hwloc_bitmap_set(mask.get(), cpu);
  hwloc_set_cpubind(topology(), mask.get(), HWLOC_CPUBIND_THREAD);  // a refusal costs only speed
}

void unbind_this_thread() {
  if (this_placement().is_thread_bound) bind_this_thread(this_placement().cpus);
}

std::vector<CpuGroup> cpu_groups(const std::vector<Placement>& ranks, std::size_t rank,
                                 std::optional<int> threads) {
  const Placement& mine = ranks[rank];
  std::size_t sharers = 0;
  std::size_t sharers_before = 0;
  for (std::size_t other = 0; other < ranks.size(); ++other) {
    if (other != rank && !overlap(mine, ranks[other])) continue;
    ++sharers;
    if (other < rank) ++sharers_before;
  }
  const std::size_t share = share_start(mine.cpus.size(), sharers, sharers_before + 1) -
                            share_start(mine.cpus.size(), sharers, sharers_before);
  const auto on_host = std::ranges::count(ranks, mine.host, &Placement::host);
  const std::size_t allowed = std::min(share, mine.quota / on_host);
  const int count = threads.value_or(std::max(1, static_cast<int>(allowed)));

  // Ranks that share a mask would all bind to the same nodes, so they leave it to the system.
  const std::size_t nodes = mine.numa_nodes.size();
  if (sharers > 1 || nodes < 2 || static_cast<std::size_t>(count) < nodes)
    return {{count, mine.is_thread_bound ? mine.cpus : Cpus()}};
  std::vector<CpuGroup> groups;
  groups.reserve(nodes);
  for (const Cpus& node : mine.numa_nodes) groups.push_back({1, node});
  const auto load = [](const CpuGroup& group) {
    return group.threads / static_cast<double>(group.cpus.size());
  };
  for (auto placed = static_cast<int>(nodes); placed < count; ++placed) {
    ++std::ranges::min_element(groups, {}, load)->threads;
  }
  return groups;
}

std::optional<std::size_t> find_confined_rank(const std::vector<Placement>& ranks) {
  std::map<std::string, std::set<int>> used;
  for (const Placement& rank : ranks) used[rank.host].insert(rank.cpus.begin(), rank.cpus.end());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (ranks[rank].cores == 1 && used[ranks[rank].host].size() < ranks[rank].host_cpus)
      return rank;
  }
  return std::nullopt;
}

}  // namespace hmr::detail
