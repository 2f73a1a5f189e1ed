#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <hmr/abi/cpu_variant.hpp>

namespace hmr {

enum class Devices : std::uint8_t { kAuto, kCpu, kGpu, kHybrid };
// Whether CPUs reduce pairs of equal keys before the shuffle.
enum class Combiner : std::uint8_t { kAuto, kOn, kOff };
// How a shuffle's records reach other ranks.
enum class ChannelKind : std::uint8_t { kAuto, kSharedMemory, kNetwork, kFiles };
// Whether a join sends both sides to their keys' owners, or copies one to every rank.
enum class JoinMethod : std::uint8_t { kAuto, kHashed, kBroadcast };
// Which checkpoint a job resumes from: one that provably belongs to it, the latest one, or none.
enum class Resume : std::uint8_t { kMatching, kLatest, kNone };
enum class Explain : std::uint8_t { kOff, kText, kGraphviz };

// The settings of a job. A field that is left empty is read from its environment variable.
struct Config {
  std::optional<Devices> devices{};              // HMR_DEVICES
  std::optional<int> threads{};                  // HMR_THREADS: CPU workers per rank
  std::optional<std::size_t> split_bytes{};      // HMR_SPLIT_BYTES: the input of a CPU's task
  std::optional<std::string> stats{};            // HMR_STATS: where to write a JSON summary
  std::optional<CpuVariant> cpu_variant{};       // HMR_CPU_VARIANT: the widest one to use
  std::optional<Devices> reduce_devices{};       // HMR_REDUCE_DEVICES: after a shuffle by key
  std::optional<Combiner> combiner{};            // HMR_COMBINER
  std::optional<std::size_t> gpu_task_bytes{};   // HMR_GPU_TASK_BYTES: the input of a GPU's task
  std::optional<ChannelKind> channel{};          // HMR_CHANNEL
  std::optional<std::string> channel_dir{};      // HMR_CHANNEL_DIR: for ChannelKind::kFiles
  std::optional<Explain> explain{};              // HMR_EXPLAIN: prints each plan
  std::optional<std::string> disabled_passes{};  // HMR_DISABLED_PASSES: names, between commas
  std::optional<std::string> profile{};          // HMR_PROFILE: keeps stage rates for the next run
  std::optional<std::string> cache_dir{};        // HMR_CACHE_DIR: keeps this host's calibration
  std::optional<JoinMethod> join{};              // HMR_JOIN
  std::optional<std::size_t> memory{};           // HMR_MEMORY: each rank's budget
  std::optional<std::string> spill_dir{};        // HMR_SPILL_DIR: for data beyond the budget
  std::optional<std::string> checkpoint_dir{};   // HMR_CHECKPOINT_DIR
  std::optional<Resume> resume{};                // HMR_RESUME
  std::optional<bool> reproducible{};            // HMR_REPRODUCIBLE
  std::optional<int> heartbeat{};        // HMR_HEARTBEAT: the seconds that a rank may be silent
  std::optional<int> progress{};         // HMR_PROGRESS: the seconds between its lines; 0 for none
  std::optional<std::string> report{};   // HMR_REPORT: where to write a page about the job
  std::optional<std::string> trace{};    // HMR_TRACE: where to write a Chrome trace
  std::optional<bool> cuda_aware_mpi{};  // HMR_CUDA_AWARE_MPI: gives MPI device memory to send
};

// The settings of one stage. A field that is left empty has the job's value.
struct StageConfig {
  std::optional<Devices> devices{};
  std::optional<std::size_t> split_bytes{};
  std::optional<Devices> reduce_devices{};
  std::optional<Combiner> combiner{};
  std::optional<std::size_t> gpu_task_bytes{};
  std::optional<ChannelKind> channel{};
  std::optional<JoinMethod> join{};
};

}  // namespace hmr
