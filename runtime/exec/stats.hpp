// The counters that HMR_STATS reports. Every rank keeps the totals of all ranks.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include <hmr/runtime/config.hpp>

#include "gpu/traffic.hpp"
#include "sched/forecast.hpp"

namespace hmr::detail {

struct Counters {
  std::uint64_t partitions = 0;
  std::uint64_t cpu_tasks = 0;
  std::uint64_t gpu_tasks = 0;
  Traffic traffic;
  std::uint64_t sent_bytes = 0;
  std::uint64_t sent_while_mapping = 0;  // of sent_bytes: before the rank's last task ended
  std::uint64_t shared_bytes = 0;        // of sent_bytes: through shared memory
  std::uint64_t filed_bytes = 0;         // through files, including a rank's own buckets
  Effort cpu_effort;
  Effort gpu_effort;
  std::uint64_t gpus_started = 0;    // since the previous phase
  std::uint64_t made_bytes = 0;      // the output of the last step
  std::uint64_t pairs = 0;           // those that reached a CPU's combiner
  std::uint64_t bypassed_pairs = 0;  // those that found the combiner switched off
  std::uint64_t node_combine_bytes = 0;
  std::uint64_t spilled_bytes = 0;  // since the previous phase
  double longest_task = 0;

  Counters& operator+=(const Counters& other);
};

struct GpuStats {
  int ordinal = 0;
  std::string name;

  auto fields() { return std::tie(ordinal, name); }
};

struct RankStats {
  std::string host;
  int cpu_groups = 0;
  int threads = 0;
  std::uint64_t memory = 0;  // the rank's budget
  CpuVariant cpu_variant = CpuVariant::kBaseline;
  std::vector<GpuStats> gpus{};
  Counters total{};

  auto fields() { return std::tie(host, cpu_groups, threads, memory, cpu_variant, gpus); }
};

// Identifies a phase in the statistics. Repeated runs, as in a loop, add up under one label.
struct PhaseLabel {
  std::string name;
  CpuVariant cpu_variant = CpuVariant::kBaseline;
  bool has_cuda_kernel = false;
  bool is_shuffle = false;
  bool is_fused = false;  // it runs a chain of user operators, and does not only move rows
};

struct PhaseStats {
  PhaseLabel label;
  std::uint64_t runs = 0;
  double seconds = 0;
  Counters total{};
};

class Stats {
 public:
  explicit Stats(std::vector<RankStats> ranks = {}) : ranks_(std::move(ranks)) {}

  [[nodiscard]] const std::vector<RankStats>& ranks() const { return ranks_; }
  void add(const PhaseLabel& label, const std::vector<Counters>& by_rank, double seconds);
  [[nodiscard]] std::uint64_t gpus_started() const { return total_.gpus_started; }
  // Counts an attempt to reduce up a tree, which `has_served` unless it fell back to a shuffle.
  void add_tree(std::uint64_t sent_bytes, bool has_served) {
    of_shuffles_.sent_bytes += sent_bytes;
    tree_shuffles_ += has_served ? 1 : 0;
  }
  [[nodiscard]] std::string json() const;

 private:
  std::vector<RankStats> ranks_;
  std::vector<PhaseStats> phases_;
  Counters total_;
  Counters of_shuffles_;
  std::uint64_t tree_shuffles_ = 0;
};

}  // namespace hmr::detail
