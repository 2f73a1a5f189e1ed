#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace hmr {

enum class Devices : std::uint8_t { kAuto, kCpu, kGpu, kHybrid };
enum class CpuVariant : std::uint8_t { kBaseline, kAvx2, kAvx512 };
// How a shuffle's records reach other ranks.
enum class ChannelKind : std::uint8_t { kAuto, kSharedMemory, kNetwork, kFiles };

// A field that is left empty is read from its environment variable.
struct Config {
  std::optional<Devices> devices{};          // HMR_DEVICES
  std::optional<int> threads{};              // HMR_THREADS: CPU workers per rank
  std::optional<std::size_t> split_bytes{};  // HMR_SPLIT_BYTES: the size of an input split
  std::optional<std::string> stats{};        // HMR_STATS: where to write a JSON summary
  std::optional<CpuVariant> cpu_variant{};   // HMR_CPU_VARIANT: the widest one to use
};

}  // namespace hmr
