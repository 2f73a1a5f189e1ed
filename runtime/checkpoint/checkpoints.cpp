#include "checkpoint/checkpoints.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "checkpoint/checkpoint_directory.hpp"
#include "checkpoint/lineage_digest.hpp"
#include "checkpoint/saved_progress.hpp"
#include "exec/collective_call.hpp"
#include "operators/execute_plan.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

// Visits `node` and what it is made from, each before its inputs. It does not go on to the inputs
// of a node for which `visit` returns false.
void walk_back_from(const NodePtr& node, const std::function<bool(const NodePtr&)>& visit) {
  std::unordered_set<const Node*> needed{node.get()};
  const std::vector<NodePtr> lineage = lineage_of(node);
  for (const NodePtr& each : std::views::reverse(lineage)) {
    if (needed.contains(each.get()) && visit(each)) {
      needed.insert({each->input.get(), each->other.get()});
    }
  }
}

void compute_counted_caches(const NodePtr& node) {
  Engine& engine = *node->engine;
  std::set<std::uint64_t>& counted = engine.checkpoint_state().counted_caches;
  if (counted.empty()) return;
  const auto is_counted = [&](const Node& cache) {
    return counted.contains(digest_of(cache.digest.value_or(LineageDigest())));
  };
  for (const NodePtr& cache : last_caches_of(node, is_counted)) {
    for (const std::uint64_t digest : pending_caches_of(cache)) counted.erase(digest);
    const CounterSums before = engine.counters();
    compute_cache(cache, "a cache before a checkpoint");
    engine.restore_counters(before);
  }
}

// Reads back or computes the checkpoints of one action.
class CheckpointResolver {
 public:
  explicit CheckpointResolver(NodePtr last) : last_(std::move(last)), engine_(*last_->engine) {}

  void run() {
    // The inputs of a checkpoint that has been read back are not needed.
    walk_back_from(last_, [&](const NodePtr& node) { return !node->checkpoint || !resume(node); });
    if (has_changed_digests_) digest_lineage(last_);
    for (Pending& each : std::views::reverse(pending_)) compute_and_save(each);
  }

 private:
  struct Pending {
    NodePtr node;
    CheckpointName name;
    std::unique_ptr<CheckpointDirectory> directory;
  };

  [[nodiscard]] std::unique_ptr<CheckpointDirectory> directory_for(
      const Node& node, const CheckpointName& name) const {
    return std::make_unique<CheckpointDirectory>(
        engine_, name, name_action("checkpoint", name.line), node.digest.value_or(LineageDigest()));
  }

  bool resume(const NodePtr& node) {
    const CheckpointName name = node->checkpoint.value_or(CheckpointName());
    auto directory = directory_for(*node, name);
    const auto found = node->input ? directory->find({&node->schema, 1}) : std::nullopt;
    if (!found) {
      pending_.push_back({node, name, std::move(directory)});
      return false;
    }
    const CounterSums& gains = gains_[node.get()] = found->manifest.counters;
    engine_.restore_counters(engine_.counters() + gains);
    if (!gains.empty()) {
      const std::vector<std::uint64_t> counted = pending_caches_of(node->input);
      engine_.checkpoint_state().counted_caches.insert(counted.begin(), counted.end());
    }
    materialize(*node, found->datasets.front());
    node->checkpoint.reset();
    // The records may not be those that this program would compute, so later checkpoints must not
    // be identified by the program's lineage.
    if (found->basis == Checkpoint::kRequested) {
      node->digest = digest_content(*node);
      has_changed_digests_ = true;
    }
    return true;
  }

  void compute_and_save(Pending& pending) {
    const NodePtr& node = pending.node;
    if (has_changed_digests_) pending.directory = directory_for(*node, pending.name);
    // A rerun that reads this checkpoint also skips the earlier ones, so it stores their counts
    // too.
    CounterSums before = engine_.counters();
    for (const NodePtr& each : lineage_of(node)) {
      if (const auto earlier = gains_.extract(each.get())) before = before - earlier.mapped();
    }
    const StoredBatches* const data =
        compute(node, name_action("checkpoint", pending.name.line))->data.get();
    const CounterSums& gains = gains_[node.get()] = engine_.counters() - before;
    if (pending.directory->lock()) pending.directory->save({.counters = gains}, {{&data, 1}});
    pending.directory.reset();
    node->checkpoint.reset();
  }

  NodePtr last_;
  Engine& engine_;
  std::vector<Pending> pending_;  // in reverse order of execution
  std::unordered_map<const Node*, CounterSums> gains_;
  bool has_changed_digests_ = false;
};

}  // namespace

NodePtr checkpoint_node(NodePtr input, const std::string& name, SourceLine line) {
  NodePtr node = cache_node(std::move(input), line);
  node->checkpoint = name_checkpoint(*node->engine, "checkpoint", name, line);
  return node;
}

void resolve_checkpoints(const NodePtr& node) {
  if (node->engine->context().settings.checkpoint_dir.empty()) {
    for (const NodePtr& each : lineage_of(node)) {
      if (const auto name = std::exchange(each->checkpoint, std::nullopt)) {
        has_checkpoints(*node->engine, name_action("checkpoint", name->line));
      }
    }
    return;
  }
  // Only a cache keeps a digest, and that of a view reads all of its records.
  const auto is_cache = [](const NodePtr& each) {
    return std::holds_alternative<CacheOp>(each->op);
  };
  if (reads_view(node) && std::ranges::none_of(lineage_of(node), is_cache)) return;
  start_saving_progress(*node->engine);
  digest_lineage(node);
  compute_counted_caches(node);
  CheckpointResolver(node).run();
  compute_counted_caches(node);
}

std::vector<NodePtr> last_caches_of(const NodePtr& node,
                                    const std::function<bool(const Node&)>& test) {
  std::vector<NodePtr> caches;
  walk_back_from(node, [&](const NodePtr& each) {
    const bool passes = std::holds_alternative<CacheOp>(each->op) && test(*each);
    if (passes) caches.push_back(each);
    return !passes;
  });
  return caches;
}

std::vector<std::uint64_t> pending_caches_of(const NodePtr& node) {
  std::vector<std::uint64_t> digests;
  for (const NodePtr& each : lineage_of(node)) {
    if (std::holds_alternative<CacheOp>(each->op)) {
      digests.push_back(digest_of(each->digest.value_or(LineageDigest())));
    }
  }
  return digests;
}

CounterSums compute_cache(const NodePtr& cache, const std::string& action) {
  const CounterSums before = cache->engine->counters();
  resolve_checkpoints(cache);
  compute(cache, action);
  return cache->engine->counters() - before;
}

}  // namespace hmr::detail
