#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include <hmr/runtime/session.hpp>

#include "am/message_runtime.hpp"
#include "base/counter_deltas.hpp"
#include "device/funnel.hpp"
#include "exchange/exchange_options.hpp"
#include "exec/calibration.hpp"
#include "exec/checkpoint_state.hpp"
#include "exec/cluster.hpp"
#include "exec/observer.hpp"
#include "exec/stats.hpp"
#include "gpu/assign.hpp"
#include "gpu/gpu_executor.hpp"
#include "io/output_file.hpp"
#include "memory/external_partitioner.hpp"
#include "plan/predict.hpp"
#include "sched/node_speeds.hpp"
#include "source/source.hpp"

namespace hmr::detail {

struct Handshake;

// The state that one rank keeps between actions. The thread that created it is the coordinator, and
// owns the network. The funnel's workers and the GPUs compute.
class Engine {
 public:
  // Collective. A bad setting on any rank is an error on all. It is in context/start_up.cpp.
  Engine(std::shared_ptr<Cluster> cluster, const Config& config, const Tuning& tuning);

  [[nodiscard]] Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] const std::shared_ptr<Cluster>& shared_cluster() const { return cluster_; }
  [[nodiscard]] Channel& channel() const { return cluster_->channel(); }
  [[nodiscard]] int rank() const { return channel().rank(); }
  [[nodiscard]] int size() const { return channel().size(); }
  [[nodiscard]] bool is_own_thread() const {
    return std::this_thread::get_id() == thread_ && !is_worker_thread();
  }

  [[nodiscard]] const Tuning& tuning() const { return context_.tuning; }
  [[nodiscard]] const plan::PlanContext& context() const { return context_; }
  [[nodiscard]] const Budget& budget() const { return context_.machine.budget; }
  [[nodiscard]] BufferManager& buffer_manager() const { return *buffer_manager_; }
  [[nodiscard]] ExternalPartitioner partitioner() const {
    return {*buffer_manager_, budget().per_worker};
  }
  [[nodiscard]] SplitSizing sizing() const {
    return {context_.settings.stages.split_bytes, context_.machine.cores};
  }
  [[nodiscard]] ExchangeOptions exchange_options(ChannelKind kind) const {
    return {kind, context_.settings.channel_dir, budget().for_records / 4};
  }
  // This is kOff on all ranks but 0.
  [[nodiscard]] Explain explains() const { return explains_; }
  [[nodiscard]] CpuVariant cpu_variant() const { return cpu_variant_; }
  [[nodiscard]] const std::vector<RankStats>& ranks() const { return stats_.ranks(); }
  [[nodiscard]] std::size_t gpus_in_job() const { return context_.machine.gpus; }
  [[nodiscard]] std::deque<GpuExecutor>& gpu_executors() { return gpu_executors_; }
  [[nodiscard]] const std::deque<GpuExecutor>& gpu_executors() const { return gpu_executors_; }
  [[nodiscard]] NodeSpeeds& node_speeds() { return node_speeds_; }
  [[nodiscard]] Funnel& funnel() const { return *funnel_; }
  [[nodiscard]] MessageRuntime& message_runtime() const { return *message_runtime_; }
  [[nodiscard]] Stats& stats() { return stats_; }
  [[nodiscard]] Observer& observer() const { return *observer_; }
  // Returns, on rank 0, the paths of the report, the trace, the summary and the profile.
  [[nodiscard]] const std::vector<std::string>& job_records() const { return job_records_; }

  std::uint64_t next_serial() { return ++serial_; }
  std::uint64_t next_counter_id() { return ++counters_made_; }
  // Adds to the counters. It is called between phases, with the same deltas on every rank.
  void count(const CounterDeltas& deltas);
  // A checkpoint stores these two, and a rerun restores them.
  [[nodiscard]] const CounterSums& counters() const { return counted_; }
  [[nodiscard]] std::uint64_t counters_made() const { return counters_made_; }
  void restore_counters(CounterSums sums) { counted_ = std::move(sums); }
  void restore_counters_made(std::uint64_t made) { counters_made_ = made; }
  [[nodiscard]] CheckpointState& checkpoint_state() { return checkpoint_state_; }
  void retain(std::shared_ptr<const void> bytes) { retained_.push_back(std::move(bytes)); }
  // Collective. Updates the cost model with what a map or a reduce has measured. `total` covers all
  // the phases of a map that has barriers.
  void learn(const std::string& key, const plan::Input& input, const Counters& total,
             bool had_choice);
  // Every rank must pass the same number.
  void learn_cpu_setup(const std::string& key, double seconds) {
    context_.profile.works[key].cpu_setup = seconds;
  }
  // Writes the files of HMR_STATS and HMR_PROFILE.
  void write_files() noexcept;

 private:
  std::vector<GpuStats> make_gpu_executors(const std::vector<Handshake>& handshakes);
  void choose_send_path(bool is_direct_wanted) const;
  void describe_machine(const std::vector<Handshake>& handshakes);
  void fit_into_memory(const std::optional<std::string>& spill_dir);
  void share_gpu_rates();
  void adopt(const SavedProfile& saved);

  std::shared_ptr<Cluster> cluster_;
  std::thread::id thread_ = std::this_thread::get_id();
  plan::PlanContext context_;
  Explain explains_ = Explain::kOff;
  CpuVariant cpu_variant_ = CpuVariant::kBaseline;
  NodeSpeeds node_speeds_;
  std::string gpu_name_;  // of the job's first GPU
  std::uint64_t gpus_started_ = 0;
  std::unique_ptr<GpuCalibration> calibration_;  // must outlive the GPU executors
  std::unique_ptr<BufferManager> buffer_manager_;
  std::unique_ptr<Funnel> funnel_;
  std::unique_ptr<MessageRuntime> message_runtime_;
  std::deque<GpuExecutor> gpu_executors_;
  Stats stats_;
  std::unique_ptr<Observer> observer_;
  std::unique_ptr<OutputFile> stats_file_;
  std::unique_ptr<OutputFile> profile_file_;
  std::vector<std::string> job_records_;
  std::uint64_t serial_ = 0;
  std::uint64_t counters_made_ = 0;
  CounterSums counted_;
  CheckpointState checkpoint_state_;
  std::vector<std::shared_ptr<const void>> retained_;
};

}  // namespace hmr::detail
