// One phase, event by event. The trackers are the runtime's own; this stands in for what the
// engine's dispatcher and coordinator do with their answers.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "events.hpp"
#include "gpu_model.hpp"
#include "model.hpp"
#include "network.hpp"
#include "sched/job_tracker.hpp"
#include "sched/task_tracker.hpp"

namespace hmr::simulator {

// What lasts from phase to phase.
struct World {
  explicit World(const Machine& machine);

  const Machine& machine;
  Network network;
  std::vector<std::vector<GpuModel>> gpus;  // by node
  std::mt19937_64 random{1};                // NOLINT(cert-msc51-cpp): runs must repeat
};

// What each split of a phase costs.
struct Splits {
  std::uint64_t count;
  double on_core;
  double on_gpu = 0;
  double upload = 0;
  double jitter = 0;
  bool stay_on_gpus = false;
};

struct PassResult {
  std::vector<detail::NodeEffort> efforts;
  std::vector<std::size_t> stretches;  // that each node would list, had it stored its output
  std::uint64_t uploaded_splits = 0;
};

class Pass {
 public:
  // Each node starts when its coordinator is free.
  Pass(World& world, const Splits& splits, detail::JobTracker job,
       const std::vector<detail::GpuSharing>& sharing, const detail::Forecast& forecast);

  // Throws unless every split has run exactly once.
  PassResult run();

 private:
  struct Node {
    detail::TaskTracker tasks;
    double start;
    int free_workers;
    int gpus;
    bool has_woken_workers = false;
    bool is_running_tasks = false;  // its coordinator
    bool will_poll = false;
    bool has_ended = false;
  };

  // The coordinator's.
  void dispatch(int node);
  void offer_to_gpus(int node);
  void offer_to_workers(int node);
  void poll_later(int node);
  void wake_coordinator(int node);
  template <class Handler>
  void send(int from, int to, double bytes, Handler handler);
  void answer(int node, const detail::Request& request);

  void run_on_cpu(int node, detail::CpuTask task, double delay);
  void run_on_gpu(int node, const detail::GpuTask& task, double delay);
  void serve_own_request(int node);
  void count(int node, detail::Partition splits);
  [[nodiscard]] double clock_of(int node) const { return events_.now() - nodes_[node].start; }
  double draw_seconds(int node, double mean, std::uint64_t splits);

  World& world_;
  Splits splits_;
  detail::JobTracker job_;
  Events events_;
  std::vector<Node> nodes_;
  // By split: the node that ran it, and whether its output is a piece of its own.
  std::vector<int> runner_;
  std::vector<bool> has_piece_;
  PassResult result_;
};

}  // namespace hmr::simulator
