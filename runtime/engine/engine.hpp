#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include <hmr/runtime/session.hpp>

#include "device/funnel.hpp"
#include "engine/cluster.hpp"
#include "engine/stats.hpp"
#include "gpu/assign.hpp"
#include "gpu/feeder.hpp"
#include "sched/paces.hpp"
#include "store/output_file.hpp"
#include "store/source.hpp"

namespace hmr::detail {

// What one rank keeps from action to action. The thread that made it owns the network and
// coordinates; the funnel's workers and the GPUs compute.
class Engine {
 public:
  // Collective. A bad setting on any rank is an error on all.
  Engine(std::shared_ptr<Cluster> cluster, const Config& config, const Tuning& tuning);

  [[nodiscard]] Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] Channel& channel() const { return cluster_->channel(); }
  [[nodiscard]] int rank() const { return channel().rank(); }
  [[nodiscard]] int size() const { return channel().size(); }
  [[nodiscard]] bool is_own_thread() const {
    return std::this_thread::get_id() == thread_ && !is_worker_thread();
  }

  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  [[nodiscard]] const Grain& grain() const { return grain_; }
  [[nodiscard]] CpuVariant cpu_variant() const { return cpu_variant_; }
  [[nodiscard]] const std::vector<RankStats>& ranks() const { return stats_.ranks(); }
  // What the job asks of the ranks that have GPUs: kAuto, kGpu or kHybrid.
  [[nodiscard]] Devices devices() const { return devices_; }
  [[nodiscard]] std::size_t gpus_in_job() const { return gpus_in_job_; }
  [[nodiscard]] std::deque<Feeder>& feeders() { return feeders_; }
  [[nodiscard]] const std::deque<Feeder>& feeders() const { return feeders_; }
  [[nodiscard]] Paces& paces() { return paces_; }
  [[nodiscard]] Funnel& funnel() const { return *funnel_; }
  [[nodiscard]] Stats& stats() { return stats_; }

  std::uint64_t next_serial() { return ++serial_; }
  void retain(std::shared_ptr<const void> bytes) { retained_.push_back(std::move(bytes)); }
  void write_stats();

 private:
  std::vector<GpuStats> make_feeders(const std::vector<VisibleGpus>& visible);

  std::shared_ptr<Cluster> cluster_;
  std::thread::id thread_ = std::this_thread::get_id();
  Tuning tuning_;
  Grain grain_{};
  CpuVariant cpu_variant_ = CpuVariant::kBaseline;
  Devices devices_ = Devices::kAuto;
  std::size_t gpus_in_job_ = 0;
  Paces paces_;
  std::unique_ptr<Funnel> funnel_;
  std::deque<Feeder> feeders_;
  Stats stats_;
  std::unique_ptr<OutputFile> stats_file_;
  std::uint64_t serial_ = 0;
  std::vector<std::shared_ptr<const void>> retained_;
};

}  // namespace hmr::detail
