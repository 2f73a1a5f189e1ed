#include "checkpoint/saved_progress.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/checksum.hpp"
#include "checkpoint/checkpoint_directory.hpp"
#include "checkpoint/saved_stages.hpp"
#include "operators/execute_plan.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

// Returns nothing for an output that cannot be looked at again.
std::optional<std::string> stamp_of_output(const std::string& path) try {
  if (is_stream(path)) return std::nullopt;
  return std::to_string(stamp_of(list_input_files({path})));
} catch (const Error&) {
  return std::nullopt;
}

// A program may end with std::exit, which destroys no Context.
void finish_on_success(const std::shared_ptr<Recovery>& recovery) {
  struct Watched {
    std::weak_ptr<Recovery> recovery;
    pid_t process;
  };
  const auto at_exit = [](int status, void* argument) {
    const std::unique_ptr<Watched> watched(static_cast<Watched*>(argument));
    const std::shared_ptr<Recovery> alive = watched->recovery.lock();
    if (alive && status == 0 && watched->process == getpid()) alive->finish();
  };
  on_exit(at_exit, new Watched{recovery, getpid()});
}

}  // namespace

std::optional<std::uint64_t> SavedProgress::key_for(const LineageDigest& digest,
                                                    std::uint64_t purpose) {
  const std::uint64_t key = checksum_of(purpose, digest_of(digest));
  if (!digest.is_opaque()) return key;
  const std::string run = run_of_job(engine_);
  if (run.empty()) return std::nullopt;
  const std::uint64_t own_key = checksum_of(run, key);
  const std::uint64_t earlier_uses = uses_[own_key]++;
  if (earlier_uses == 1) folder_.revoke(own_key);
  return earlier_uses == 0 ? std::optional(own_key) : std::nullopt;
}

// The first of several equal actions may also compute caches, and so add more to the counters.
std::optional<std::uint64_t> SavedProgress::action_key(const Node& node, std::uint64_t action) {
  const std::optional<std::uint64_t> key = key_for(node.last_digest, action);
  if (!key || node.last_digest.is_opaque()) return key;
  return checksum_of(uses_[*key]++, *key);
}

// A cache is left until something needs it. But code that HMR cannot check may read state that will
// be gone by then, so its caches are read back or computed now.
void SavedProgress::replay(const NodePtr& node, const std::string& action,
                           const FinishedAction& finished) {
  std::vector<NodePtr> caches = lineage_of(node);
  std::erase_if(caches,
                [](const NodePtr& each) { return !std::holds_alternative<CacheOp>(each->op); });
  for (const NodePtr& cache : caches) cache->is_skipped = true;
  bool has_planned_node = false;
  for (const NodePtr& cache : caches) {
    if (!cache->last_digest.is_opaque()) continue;
    compute(cache, action);
    has_planned_node |= cache == node;
  }
  if (!has_planned_node) key_for(node->last_digest, kWholePlan);
  engine_.restore_counters(engine_.counters() + summed(finished.gains));
}

Buffers SavedProgress::gather(const NodePtr& node, const std::string& action,
                              const std::function<Buffers()>& run) {
  const std::optional<std::uint64_t> key = action_key(*node, checksum_of(action));
  if (!key) return run();
  Buffers result;
  if (const std::optional<FinishedAction> finished = folder_.take_action(*key)) {
    replay(node, action, *finished);
    for (const std::string& batch : finished->result) result.push_back(Buffer::copy_of(batch));
    return result;
  }
  const CounterSums before = engine_.counters();
  result = run();
  folder_.add_action([&]() -> std::optional<FinishedAction> {
    std::uint64_t bytes = 0;
    for (const Buffer& batch : result) bytes += batch.size();
    if (bytes > ActionJournal::kMostResultBytes) return std::nullopt;
    FinishedAction finished{.key = *key, .gains = listed(engine_.counters() - before)};
    for (const Buffer& batch : result) finished.result.emplace_back(batch.text());
    return finished;
  });
  return result;
}

void SavedProgress::write(const NodePtr& node, const std::string& action, const std::string& path,
                          std::uint64_t options, const std::function<void()>& run) {
  const std::optional<std::uint64_t> key =
      action_key(*node, checksum_of(action, checksum_of(path, options)));
  if (!key) return run();
  if (const std::optional<FinishedAction> finished = folder_.take_action(*key)) {
    const auto is_intact = [&] { return stamp_of_output(path) == finished->result.at(0); };
    if (on_root(engine_.channel(), is_intact)) return replay(node, action, *finished);
  }
  const CounterSums before = engine_.counters();
  run();
  folder_.add_action([&]() -> std::optional<FinishedAction> {
    const std::optional<std::string> stamp = stamp_of_output(path);
    if (!stamp) return std::nullopt;
    return FinishedAction{*key, {*stamp}, listed(engine_.counters() - before)};
  });
}

// A skipped cache must not add to the counters, even if nothing can be saved any more.
std::unique_ptr<PlanRecovery> SavedProgress::resume(const NodePtr& node, plan::Plan& plan) {
  const bool saves = saved_progress_for(node) != nullptr;
  return resume_stages(*this, saves ? node.get() : nullptr, plan);
}

void start_saving_progress(Engine& engine) {
  std::shared_ptr<Recovery>& recovery = engine.checkpoint_state().recovery;
  if (recovery || engine.cluster().is_guest()) return;
  recovery = std::make_shared<SavedProgress>(engine);
  if (engine.rank() == 0) finish_on_success(recovery);
}

SavedProgress* saved_progress_for(const NodePtr& node) {
  auto* const progress =
      static_cast<SavedProgress*>(node->engine->checkpoint_state().recovery.get());
  return progress != nullptr && progress->folder().is_in_use() && !reads_view(node) ? progress
                                                                                    : nullptr;
}

}  // namespace hmr::detail
