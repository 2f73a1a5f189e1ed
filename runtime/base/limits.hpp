// The limits that a container or a batch system has put on this process's memory and CPU time.
// `root` stands for "/".
#pragma once

#include <cstdint>
#include <string>

namespace hmr::detail {

// The least of the host's memory and the limits of the cgroup and of Slurm.
std::uint64_t usable_memory(const std::string& root = "");

// The cores that the cgroup's quota of CPU time amounts to, rounded up. It is SIZE_MAX without one.
std::size_t usable_cores(const std::string& root = "");

}  // namespace hmr::detail
