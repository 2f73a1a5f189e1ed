#include "memory/budget.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace hmr::detail {
namespace {

// A cgroup is also bound by the limits of its ancestors. The value "max" does not parse as a
// number, and so sets no limit.
std::uint64_t least_limit(const std::filesystem::path& mount, std::filesystem::path group,
                          const char* file) {
  std::uint64_t least = UINT64_MAX;
  for (;; group = group.parent_path()) {
    if (std::uint64_t limit = 0; std::ifstream(mount / group.relative_path() / file) >> limit) {
      least = std::min(least, limit);
    }
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace

std::uint64_t usable_memory(const std::string& root) {
  std::uint64_t usable =
      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const std::filesystem::path mounts = root + "/sys/fs/cgroup";
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (controllers.empty()) {
      usable = std::min(usable, least_limit(mounts, group, "memory.max"));
    } else if (controllers.find("memory") != std::string::npos) {
      usable = std::min(usable, least_limit(mounts / controllers, group, "memory.limit_in_bytes"));
    }
  }
  return usable;
}

Budget Budget::of(std::uint64_t total, int workers, std::uint64_t least_per_worker) {
  constexpr std::uint64_t kMostPerWorker = std::uint64_t{512} << 20;
  const std::uint64_t share = std::min(total / 2 / workers, kMostPerWorker);
  return {total, std::max(share, least_per_worker), total - share * workers};
}

std::uint64_t Budget::for_one_result() const { return std::max(total / 4, kUsualWorkerBytes); }

}  // namespace hmr::detail
