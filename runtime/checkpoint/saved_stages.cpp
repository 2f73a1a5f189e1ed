#include "checkpoint/saved_stages.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "base/checksum.hpp"
#include "operators/execute_plan.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

// What one stage has added to the counters. A snapshot has these for all the stages before it.
struct StageGains {
  std::uint64_t stage = 0;
  std::vector<CounterSum> gains;

  auto fields() { return std::tie(stage, gains); }
};

using Gains = std::map<std::uint64_t, std::vector<CounterSum>>;  // by stage

// A cache has all its records, so any action may use its snapshot. Another stage leaves out the
// rows and columns that its action does not need, so its snapshot serves that action alone.
class SavedStages final : public PlanRecovery {
 public:
  SavedStages(SavedProgress& progress, const Node* root, plan::Plan& plan)
      : progress_(progress), engine_(progress.engine()) {
    const std::optional<std::uint64_t> plan_key =
        root != nullptr ? progress.key_for(root->last_digest, kWholePlan) : std::nullopt;
    for (const plan::Stage& stage : plan.stages) describe(stage, root != nullptr, plan_key);
    Result& last = results_[plan.stages.back().result.get()];
    last.key.reset();
    last.is_needed = last.adds_counts = true;
    for (const plan::Stage& stage : std::views::reverse(plan.stages)) name_streams_by_reader(stage);
    // A stage's readers come after it, so in reverse order it is known whether they need it.
    for (plan::Stage& stage : std::views::reverse(plan.stages)) restore_or_run(stage);
    for (const plan::Stage& stage : plan.stages) {
      if (!results_[stage.result.get()].runs) skip(stage);
    }
    std::erase_if(plan.stages,
                  [&](const plan::Stage& stage) { return !results_[stage.result.get()].runs; });
    counted_ = engine_.counters();
  }

  DatasetPtr run_stage(const plan::StageEdge& edge,
                       const std::function<DatasetPtr()>& run) override {
    Result& result = results_.at(&edge);
    const double began = progress_.folder().now();
    DatasetPtr dataset = run();
    result.for_action.seconds += progress_.folder().now() - began;
    result.for_caches.seconds += progress_.folder().now() - began;
    // The gains of a streamed input belong to its reader, even if it was stored just before that.
    gains_[result.stage] = listed(engine_.counters() - counted_);
    if (!result.adds_counts) engine_.restore_counters(counted_);
    counted_ = engine_.counters();

    if (result.key && !dataset->streamed && !dataset->is_anchored) {
      const double work = (result.is_cache ? result.for_caches : result.for_action).seconds;
      if (const SnapshotHold hold =
              progress_.folder().save(*result.key, *dataset->data, work, note()))
        result.set_snapshot(hold);
    }
    pass_to_readers(result, *dataset);
    return dataset;
  }

 private:
  struct Result {
    std::uint64_t stage = 0;  // identifies the work, whatever plan it is in
    std::optional<std::uint64_t> key;
    bool is_cache = false;
    bool is_counted = false;  // it is a cache whose work an earlier attempt has counted
    bool is_opaque = false;
    bool is_needed = false;
    bool runs = false;
    bool adds_counts = false;  // it has a reader that no earlier attempt has counted already
    bool feeds_skipped_cache = false;
    std::vector<const plan::StageEdge*> inputs;
    std::vector<const plan::StageEdge*> readers;  // their results
    // A snapshot that only this action can use does not count for a cache, which outlasts it.
    Backing for_action;
    Backing for_caches;

    void set_snapshot(const SnapshotHold& hold) {
      for_action = {{hold}};
      if (is_cache) for_caches = for_action;
    }
  };

  static auto inputs_of(const plan::Stage& stage) {
    return std::array{stage.input.get(), stage.other.get()};
  }

  void describe(const plan::Stage& stage, bool saves, std::optional<std::uint64_t> plan_key) {
    Result& result = results_[stage.result.get()];
    for (const plan::StageEdge* input : inputs_of(stage)) {
      if (input == nullptr) continue;
      results_[input].readers.push_back(stage.result.get());
      result.inputs.push_back(input);
      if (!input->stored || !input->stored->backing) continue;
      result.for_action.add_input(*input->stored->backing);
      result.for_caches.add_input(*input->stored->backing);
    }
    result.is_cache = stage.cache != nullptr;
    result.is_counted = result.is_cache && stage.cache->is_skipped;
    if (stage.last == nullptr || !saves) return;
    const LineageDigest& digest = stage.last->last_digest;
    result.is_opaque = digest.is_opaque();
    // The number of steps tells where the stage starts, which may differ from plan to plan.
    std::uint64_t steps = 0;
    for (const plan::Work& map : stage.maps) steps += map.steps.size();
    result.stage =
        checksum_of(static_cast<std::uint64_t>(stage.ending) + 8 * steps, digest_of(digest));
    if (stage.cache) {
      // The user's own checkpoint is about to be written.
      if (!stage.cache->checkpoint) result.key = progress_.key_for(digest, kCachedRecords);
      if (stage.input && stage.maps.empty()) results_[stage.input.get()].key.reset();
    } else if (plan_key) {
      result.key = checksum_of(result.stage + (stage.order_is_observed ? 1 : 0), *plan_key);
    }
  }

  // A streamed stage adds to the counters as part of its reader, so its id must include the
  // reader's.
  void name_streams_by_reader(const plan::Stage& reader) {
    std::uint64_t place = results_[reader.result.get()].stage;
    for (const plan::StageEdge* edge : inputs_of(reader)) {
      ++place;
      if (edge == nullptr || !edge->may_stream || results_[edge].stage == 0) continue;
      results_[edge].stage = checksum_of(place, results_[edge].stage);
    }
  }

  void restore_or_run(plan::Stage& stage) {
    Result& result = results_[stage.result.get()];
    if (result.is_counted) {
      result.adds_counts = false;
      result.feeds_skipped_cache = true;
    }
    // See SavedProgress::replay.
    result.is_needed |= result.is_cache && result.is_opaque;
    result.runs = result.is_needed && !restore(stage, result);
    for (const plan::StageEdge* edge : inputs_of(stage)) {
      if (edge == nullptr) continue;
      Result& input = results_[edge];
      input.is_needed |= result.runs;
      input.adds_counts |= result.adds_counts;
      input.feeds_skipped_cache |= result.feeds_skipped_cache;
    }
  }

  // A snapshot may lack the columns that only a skipped cache reads, so it cannot feed that cache.
  bool restore(plan::Stage& stage, Result& result) {
    if (!result.key || (result.feeds_skipped_cache && !result.is_cache)) return false;
    const Schema schema = stage.op ? stage.result_schema : stage.schema;
    const auto restored = progress_.folder().restore(*result.key, schema);
    if (!restored || !adopt_gains(result, restored->note)) return false;
    result.set_snapshot(restored->hold);
    stage.result->stored = restored->dataset;
    stage.result->stage = 0;
    return true;
  }

  // Takes from a snapshot's note what `last` and the stages before it have gained. Returns false if
  // the counters would lack some, since the plan that has saved it was cut into other stages.
  bool adopt_gains(const Result& last, const Buffer& note) {
    Gains noted;
    for (StageGains& each : unpack<std::vector<StageGains>>(note))
      noted[each.stage] = std::move(each.gains);
    const bool needs_all = engine_.counters_made() != 0 && last.adds_counts;
    Gains adopted;
    std::set<const Result*> seen{&last};
    for (std::vector pending{&last}; !pending.empty();) {
      const Result& result = *pending.back();
      pending.pop_back();
      if (result.is_counted) continue;
      if (const auto gains = noted.find(result.stage); gains != noted.end()) {
        adopted.insert(*gains);
      } else if (needs_all && result.stage != 0) {
        return false;
      }
      for (const plan::StageEdge* edge : result.inputs) {
        if (seen.insert(&results_.at(edge)).second) pending.push_back(&results_.at(edge));
      }
    }
    gains_.merge(adopted);
    return true;
  }

  void skip(const plan::Stage& stage) {
    Result& result = results_[stage.result.get()];
    if (const auto gains = gains_.find(result.stage); gains != gains_.end() && result.adds_counts) {
      engine_.restore_counters(engine_.counters() + summed(gains->second));
    }
    if (const DatasetPtr& restored = stage.result->stored) {
      pass_to_readers(result, *restored);
      if (stage.cache) materialize(*stage.cache, restored);
    } else if (stage.cache) {
      stage.cache->is_skipped = true;
    }
  }

  // From now on, the snapshots behind a result are held only by its readers and by a cache.
  void pass_to_readers(Result& result, MaterializedDataset& dataset) {
    for (const plan::StageEdge* edge : result.readers) {
      Result& reader = results_.at(edge);
      if (!reader.runs) continue;
      reader.for_action.add_input(result.for_action);
      reader.for_caches.add_input(result.for_caches);
    }
    if (result.is_cache) dataset.backing = std::make_shared<Backing>(result.for_caches);
    if (result.is_cache && result.is_opaque) progress_.keep(result.for_caches.snapshots);
    result.for_action = result.for_caches = {};
  }

  [[nodiscard]] Buffer note() const {
    std::vector<StageGains> all;
    all.reserve(gains_.size());
    for (const auto& [stage, gains] : gains_) all.push_back({stage, gains});
    return pack(std::move(all));
  }

  SavedProgress& progress_;
  Engine& engine_;
  std::unordered_map<const plan::StageEdge*, Result> results_;
  Gains gains_;
  CounterSums counted_;  // when the last stage ended
};

}  // namespace

void Backing::add_input(const Backing& input) {
  snapshots.insert(input.snapshots.begin(), input.snapshots.end());
  seconds = std::max(seconds, input.seconds);
}

std::unique_ptr<PlanRecovery> resume_stages(SavedProgress& progress, const Node* root,
                                            plan::Plan& plan) {
  return std::make_unique<SavedStages>(progress, root, plan);
}

}  // namespace hmr::detail
