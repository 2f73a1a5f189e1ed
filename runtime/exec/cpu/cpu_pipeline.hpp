#pragma once

#include <atomic>

#include <span>
#include <vector>

#include "exec/cpu/step_chain.hpp"
#include "exec/sink.hpp"

namespace hmr::detail {

// Runs a map's steps on the CPUs, one split for each task.
class CpuPipeline {
 public:
  CpuPipeline(Engine& engine, const Source& source, std::span<const Step> steps,
              StepRunner::Combining combining, Sink& sink);

  PhaseWork work(Partition window);
  void add_counts_to(Counters& counters) const;

 private:
  // Several batches are partitioned together, or the shuffle blocks would be too small.
  struct Bundle {
    std::vector<Batch> batches;
    std::uint64_t bytes = 0;
    Order order;
  };

  void run(std::uint64_t split, Slot& slot, Exchange& exchange);

  void finish(Slot& slot, Exchange& exchange);
  BatchSink batch_sink(const Slot& slot, Exchange& exchange, Order& order);
  void send_bundle(const Slot& slot, Exchange& exchange);

  [[nodiscard]] bool is_shuffle() const { return routing_.buckets != 0; }

  const Source& source_;
  Sink& sink_;
  Sink::Routing routing_;
  BatchAllocator allocate_;
  std::uint64_t rank_;
  bool flushes_each_split_;
  std::uint64_t bundle_bytes_;

  std::vector<Bundle> bundles_;  // by slot
  StepChain steps_;
  std::atomic<std::uint64_t> made_bytes_ = 0;
};

}  // namespace hmr::detail
