#include "base/limits.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/settings.hpp"

namespace hmr::detail {
namespace {

// Returns the folders of this process's cgroups that have the controller, and of their ancestors,
// whose limits hold too. Version 2 has one tree for all controllers.
std::vector<std::filesystem::path> cgroup_folders(const std::string& root,
                                                  const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, name; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, name);) {
    if (!controllers.empty() &&
        ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    const std::filesystem::path mount = root + "/sys/fs/cgroup/" += controllers;
    for (std::filesystem::path group = name;; group = group.parent_path()) {
      folders.push_back(mount / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

// No limit is written as "max", as -1 or as 0.
std::optional<std::uint64_t> read_limit(std::istream&& text) {
  std::int64_t limit = 0;
  return text >> limit && limit > 0 ? std::optional<std::uint64_t>(limit) : std::nullopt;
}

std::optional<std::uint64_t> limit_in_variable(const char* name) {
  return read_limit(std::istringstream(std::string(variable_text(name))));
}

// Slurm counts in mebibytes.
std::uint64_t memory_of_slurm_job() {
  std::uint64_t least = limit_in_variable("SLURM_MEM_PER_NODE").value_or(UINT64_MAX);
  const std::optional<std::uint64_t> each = limit_in_variable("SLURM_MEM_PER_CPU");
  const std::optional<std::uint64_t> cpus = limit_in_variable("SLURM_CPUS_ON_NODE");
  if (each && cpus && *each <= least / *cpus) least = *each * *cpus;
  return std::min(least, UINT64_MAX >> 20) << 20;
}

}  // namespace

std::uint64_t usable_memory(const std::string& root) {
  const auto pages = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES));
  std::uint64_t usable = std::min(pages * sysconf(_SC_PAGESIZE), memory_of_slurm_job());
  for (const std::filesystem::path& folder : cgroup_folders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      usable = std::min(usable, read_limit(std::ifstream(folder / file)).value_or(usable));
    }
  }
  return usable;
}

std::size_t usable_cores(const std::string& root) {
  std::size_t usable = SIZE_MAX;
  const auto limit_by = [&](std::optional<std::uint64_t> quota,
                            std::optional<std::uint64_t> period) {
    if (quota && period) usable = std::min<std::size_t>(usable, divide_up(*quota, *period));
  };
  for (const std::filesystem::path& folder : cgroup_folders(root, "cpu")) {
    std::string quota;
    std::string period;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    limit_by(read_limit(std::istringstream(quota)), read_limit(std::istringstream(period)));
    limit_by(read_limit(std::ifstream(folder / "cpu.cfs_quota_us")),
             read_limit(std::ifstream(folder / "cpu.cfs_period_us")));
  }
  return usable;
}

}  // namespace hmr::detail
