#include "exec/engine.hpp"

#include <utility>

#include "base/fault.hpp"
#include "net/collectives.hpp"

#include <hmr/runtime/support.hpp>

namespace hmr::detail {

void Engine::count(const CounterDeltas& deltas) {
  CounterDeltas total = deltas;
  for (const CounterSum& each : deltas.sums) total.add({each.id, counted_[each.id]});
  if (total.has_overflowed) throw Error("an hmr::Counter overflows its 64 bits");
  for (const auto [id, sum] : total.sums) counted_[id] = sum;
}

std::uint64_t new_counter_id(Engine& engine) { return engine.next_counter_id(); }

std::int64_t counter_value(const Engine& engine, std::uint64_t id) {
  const auto found = engine.counters().find(id);
  return found == engine.counters().end() ? 0 : static_cast<std::int64_t>(found->second);
}

void Engine::share_gpu_rates() {
  std::vector<GpuRates> own;
  for (const GpuStats& gpu : ranks()[rank()].gpus) {
    if (const auto rates = calibration_->rates_of(gpu.name)) own.push_back(*rates);
  }
  std::optional<GpuRates> slowest;
  for (const std::vector<GpuRates>& of_rank : all_gather(channel(), std::move(own))) {
    for (const GpuRates& rates : of_rank) {
      if (!slowest || rates.kernel < slowest->kernel) slowest = rates;
    }
  }
  context_.machine.gpu = slowest;
}

void Engine::learn(const std::string& key, const plan::Input& input, const Counters& total,
                   bool had_choice) {
  if (gpus_started_ != stats_.gpus_started()) {
    gpus_started_ = stats_.gpus_started();
    context_.machine.gpus_have_started = true;
    share_gpu_rates();
  }
  plan::learn(key, input,
              {total.cpu_effort, total.gpu_effort, total.traffic.host_to_device_bytes,
               total.made_bytes, total.pairs, total.bypassed_pairs, had_choice},
              context_);
}

void Engine::write_files() noexcept {
  const auto write = [](std::unique_ptr<OutputFile> file, const auto& text) {
    try {
      if (!file) return;
      file->write(text());
      file->commit();
    } catch (...) {
      print_warning(current_fault().what);
    }
  };
  write(std::move(stats_file_), [&] { return stats_.json(); });
  write(std::move(profile_file_), [&] {
    SavedProfile saved{gpu_name_};
    for (const auto& [key, rates] : context_.profile.works) {
      const plan::WorkRates kept = rates.for_next_job();
      if (kept.expected_runs != 0 || kept.cpu != 0 || kept.gpu != 0)
        saved.entries.push_back({key, kept});
    }
    return to_json(saved);
  });
}

int rank_of(const Engine& engine) { return engine.rank(); }
int size_of(const Engine& engine) { return engine.size(); }

}  // namespace hmr::detail
