// The folder in which a job saves its progress: a journal of actions, and a snapshot for each saved
// dataset. Only the same executable, with the same arguments, looks into it. A failure to write is
// a warning, after which nothing more is saved. The calls are collective unless they say otherwise.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "checkpoint/action_journal.hpp"
#include "checkpoint/saving_budget.hpp"
#include "checkpoint/snapshot.hpp"

namespace hmr::detail {

// A snapshot stays for as long as one of these refers to it.
using SnapshotHold = std::shared_ptr<const std::uint64_t>;

class ProgressFolder {
 public:
  struct Restored {
    DatasetPtr dataset;
    Buffer note;
    SnapshotHold hold;
  };

  explicit ProgressFolder(Engine& engine);

  [[nodiscard]] bool is_in_use() const { return is_in_use_; }
  // Seconds since the job's first action.
  [[nodiscard]] double now() const;

  // Both give only what an earlier attempt has saved.
  std::optional<FinishedAction> take_action(std::uint64_t key);
  std::optional<Restored> restore(std::uint64_t key, Schema schema);

  // Only rank 0's `action` counts.
  void add_action(const std::function<std::optional<FinishedAction>()>& action);
  // Saves the dataset if the budget allows, given the `work` in seconds that it would take to
  // compute it again. Returns null otherwise.
  SnapshotHold save(std::uint64_t key, const StoredBatches& data, double work, const Buffer& note);
  // Makes sure that no later attempt uses what has been saved under this key, nor any snapshot
  // that nothing holds.
  void revoke(std::uint64_t key);

  // This is not collective.
  void remove() noexcept;

 private:
  [[nodiscard]] std::filesystem::path snapshot_folder(std::uint64_t key) const;
  void announce_resume();
  SnapshotHold hold(std::uint64_t key);
  void flush_journal();
  void remove_unheld();
  void stop_saving(const Error& error);

  Engine& engine_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::filesystem::path folder_;
  std::set<std::uint64_t> earlier_snapshots_;
  bool has_earlier_actions_ = false;
  bool is_in_use_ = true;
  bool has_announced_resume_ = false;
  std::map<std::uint64_t, std::weak_ptr<const std::uint64_t>> holds_;

  // These matter only on rank 0.
  std::optional<ActionJournal> journal_;
  std::set<std::uint64_t> journal_keys_;
  SavingBudget budget_;
  double flushed_at_ = 0;
};

}  // namespace hmr::detail
