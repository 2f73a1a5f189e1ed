#include "exec/stats.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/settings.hpp"

namespace hmr::detail {

Counters& Counters::operator+=(const Counters& other) {
  partitions += other.partitions;
  cpu_tasks += other.cpu_tasks;
  gpu_tasks += other.gpu_tasks;
  traffic += other.traffic;
  sent_bytes += other.sent_bytes;
  sent_while_mapping += other.sent_while_mapping;
  shared_bytes += other.shared_bytes;
  filed_bytes += other.filed_bytes;
  cpu_effort += other.cpu_effort;
  gpu_effort += other.gpu_effort;
  gpus_started += other.gpus_started;
  made_bytes += other.made_bytes;
  pairs += other.pairs;
  bypassed_pairs += other.bypassed_pairs;
  node_combine_bytes += other.node_combine_bytes;
  spilled_bytes += other.spilled_bytes;
  longest_task = std::max(longest_task, other.longest_task);
  return *this;
}

void Stats::add(const PhaseLabel& label, const std::vector<Counters>& by_rank, double seconds) {
  auto phase = std::ranges::find_if(
      phases_, [&](const PhaseStats& known) { return known.label.name == label.name; });
  if (phase == phases_.end()) phase = phases_.insert(phase, {label});
  ++phase->runs;
  phase->seconds += seconds;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    for (Counters* sum : {&total_, &phase->total, &ranks_[rank].total}) *sum += by_rank[rank];
    if (label.is_shuffle) of_shuffles_ += by_rank[rank];
  }
}

std::string Stats::json() const {
  using Json = nlohmann::ordered_json;
  Json ranks = Json::array();
  for (const RankStats& rank : ranks_) {
    Json gpus = Json::array();
    for (const auto& [ordinal, name] : rank.gpus) {
      gpus.push_back({{"ordinal", ordinal}, {"name", name}});
    }
    ranks.push_back({{"host", rank.host},
                     {"cpu_groups", rank.cpu_groups},
                     {"threads", rank.threads},
                     {"memory", rank.memory},
                     {"cpu_variant", name_of(rank.cpu_variant)},
                     {"gpus", gpus},
                     {"partitions", rank.total.partitions},
                     {"cpu_tasks", rank.total.cpu_tasks},
                     {"gpu_tasks", rank.total.gpu_tasks}});
  }
  Json phases = Json::array();
  for (const PhaseStats& phase : phases_) {
    phases.push_back({{"name", phase.label.name},
                      {"runs", phase.runs},
                      {"cpu_tasks", phase.total.cpu_tasks},
                      {"gpu_tasks", phase.total.gpu_tasks},
                      {"host_to_device_bytes", phase.total.traffic.host_to_device_bytes},
                      {"seconds", phase.seconds},
                      {"is_fused", phase.label.is_fused},
                      {"cpu_variant", name_of(phase.label.cpu_variant)},
                      {"has_cuda_kernel", phase.label.has_cuda_kernel}});
  }
  Json summary{{"cpu_tasks", total_.cpu_tasks},
               {"gpu_tasks", total_.gpu_tasks},
               {"shuffled_bytes", of_shuffles_.sent_bytes},
               {"shuffled_during_map_bytes", of_shuffles_.sent_while_mapping},
               {"shuffled_in_shared_memory_bytes", of_shuffles_.shared_bytes},
               {"shuffled_in_files_bytes", of_shuffles_.filed_bytes},
               {"tree_shuffles", tree_shuffles_},
               {"uncombined_pairs", total_.bypassed_pairs},
               {"spilled_bytes", total_.spilled_bytes}};
  for (const auto& [name, field] : kTrafficFields)
    summary[std::string(name)] = total_.traffic.*field;
  summary["ranks"] = ranks;
  summary["phases"] = phases;
  return summary.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace hmr::detail
