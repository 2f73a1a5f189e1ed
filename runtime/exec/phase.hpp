// A phase is one pass of all ranks over a set of splits. The trackers decide where each split runs,
// the funnel's workers and the GPU executors run them, and the exchange carries their output.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "exchange/exchange.hpp"
#include "exchange/exchange_options.hpp"
#include "exec/engine.hpp"
#include "exec/gpu/gpu_work.hpp"
#include "sched/forecast.hpp"

namespace hmr::detail {

struct PhaseWork {
  // Initialize it as PhaseLabel{...}. If a later initializer throws, g++ 12 destroys a member that
  // has only braces twice.
  PhaseLabel label;
  std::vector<SplitRun> splits;
  // Both run on workers. `finish` is optional, and runs after the last task on each slot used.
  std::function<void(std::uint64_t split, Slot&, Exchange&)> run;
  std::function<void(Slot&, Exchange&)> finish{};
  std::optional<GpuWork> gpu{};  // set on all ranks or on none
  Forecast forecast{};
  const StoredBatches* stored = nullptr;  // set if the splits are its pieces, which may be moved
  ExchangeOptions exchange_options{};
  Receiver receiver{};  // set on all ranks or on none; the tasks may send only if it is set
  // Adds what the tasks have counted themselves. It runs when they have all ended.
  std::function<void(Counters&)> add_counts_to{};
  // Set if the splits are only a window of the input.
  std::optional<report::Extent> extent{};
};

// Collective. Returns the counters of all ranks together. If a task throws, the others are
// cancelled and every rank throws the same hmr::Error.
Counters run_phase(Engine& engine, const PhaseWork& work);

}  // namespace hmr::detail
