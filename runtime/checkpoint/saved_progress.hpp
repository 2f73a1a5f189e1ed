// Automatic checkpoints. A job that has a checkpoint folder notes the result of each action, and
// saves the result of a stage now and then. A retry replays those actions, and goes on from those
// stages. All is identified by lineage digests, and trusted as a checkpoint of the user's is.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "checkpoint/progress_folder.hpp"
#include "exec/recovery.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {

class SavedProgress final : public Recovery {
 public:
  explicit SavedProgress(Engine& engine) : engine_(engine), folder_(engine) {}

  // Each replays an action, or runs it and notes its result. `resolve_checkpoints` comes first.
  Buffers gather(const NodePtr& node, const std::string& action,
                 const std::function<Buffers()>& run);
  // A writer is skipped only if its output is still as it left it.
  void write(const NodePtr& node, const std::string& action, const std::string& path,
             std::uint64_t options, const std::function<void()>& run);

  std::unique_ptr<PlanRecovery> resume(const NodePtr& node, plan::Plan& plan) override;
  void finish() noexcept override { folder_.remove(); }

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] ProgressFolder& folder() { return folder_; }

  // Counts a use of records with this digest for the given purpose, and returns the key under which
  // it may be saved. Code that HMR cannot check gets one only within a job that is retried, and
  // only for its first use, which a second use revokes.
  std::optional<std::uint64_t> key_for(const LineageDigest& digest, std::uint64_t purpose);

  // A retry reads back every cache that code without HMR_FN has made, so these snapshots stay until
  // the job ends.
  void keep(const std::set<SnapshotHold>& snapshots) {
    kept_.insert(snapshots.begin(), snapshots.end());
  }

 private:
  std::optional<std::uint64_t> action_key(const Node& node, std::uint64_t action);
  void replay(const NodePtr& node, const std::string& action, const FinishedAction& finished);

  Engine& engine_;
  ProgressFolder folder_;
  std::map<std::uint64_t, std::uint64_t> uses_;
  std::set<SnapshotHold> kept_;
};

// Collective. It does nothing after its first call, nor inside another program.
void start_saving_progress(Engine& engine);

// Returns null unless an action on `node` can be saved.
SavedProgress* saved_progress_for(const NodePtr& node);

}  // namespace hmr::detail
