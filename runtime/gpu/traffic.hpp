#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace hmr::detail {

// The transfers and reruns of GPUs, as HMR_STATS reports them.
struct Traffic {
  std::uint64_t host_to_device_bytes = 0;
  std::uint64_t device_to_host_bytes = 0;
  std::uint64_t peer_bytes = 0;
  std::uint64_t device_to_network_bytes = 0;
  std::uint64_t network_to_device_bytes = 0;
  std::uint64_t evictions = 0;
  std::uint64_t table_reruns = 0;
  std::uint64_t records_run_twice = 0;
  std::uint64_t tasks_handed_to_cpu = 0;
  std::uint64_t csv_rows_on_gpus = 0;

  Traffic& operator+=(const Traffic& other);
};

inline constexpr auto kTrafficFields =
    std::to_array<std::pair<std::string_view, std::uint64_t Traffic::*>>({
        {"host_to_device_bytes", &Traffic::host_to_device_bytes},
        {"device_to_host_bytes", &Traffic::device_to_host_bytes},
        {"peer_bytes", &Traffic::peer_bytes},
        {"device_to_network_bytes", &Traffic::device_to_network_bytes},
        {"network_to_device_bytes", &Traffic::network_to_device_bytes},
        {"evictions", &Traffic::evictions},
        {"table_reruns", &Traffic::table_reruns},
        {"records_run_twice", &Traffic::records_run_twice},
        {"tasks_handed_to_cpu", &Traffic::tasks_handed_to_cpu},
        {"csv_rows_on_gpus", &Traffic::csv_rows_on_gpus},
    });

inline Traffic& Traffic::operator+=(const Traffic& other) {
  for (const auto& [name, field] : kTrafficFields) this->*field += other.*field;
  return *this;
}

}  // namespace hmr::detail
