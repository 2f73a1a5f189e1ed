// Saves and restores the results of one plan's stages.
#pragma once

#include <memory>
#include <set>

#include "checkpoint/saved_progress.hpp"

namespace hmr::detail {

// The purposes of keys, beside those of actions.
enum KeyPurpose : std::uint8_t { kWholePlan = 1, kCachedRecords };

// The snapshots and the work that a retry would need to recompute a dataset.
struct Backing {
  std::set<SnapshotHold> snapshots;
  double seconds = 0;  // of the longest chain of work after those

  void add_input(const Backing& input);
};

// Collective. See Recovery::resume. `root` is the plan's last node, or null if nothing is to be
// saved or restored.
std::unique_ptr<PlanRecovery> resume_stages(SavedProgress& progress, const Node* root,
                                            plan::Plan& plan);

}  // namespace hmr::detail
