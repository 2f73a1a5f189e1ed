#include "checkpoint/progress_folder.hpp"

#include <fmt/core.h>

#include <atomic>
#include <charconv>
#include <utility>

#include "base/checksum.hpp"
#include "base/seconds_since.hpp"
#include "checkpoint/lineage_digest.hpp"
#include "net/collectives.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

namespace fs = std::filesystem;

// A process may make one Context after another, and each removes only its own folder.
std::atomic<std::uint64_t> finished_contexts = 0;

std::vector<std::uint64_t> snapshots_in(const fs::path& folder) {
  std::vector<std::uint64_t> keys;
  for (const fs::path& entry : entries_of(folder)) {
    const std::string name = entry.filename();
    std::uint64_t key = 0;
    std::error_code ignored;
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data(), end, key, 16).ptr == end &&
        fs::exists(entry / kManifestName, ignored)) {
      keys.push_back(key);
    }
  }
  return keys;
}

}  // namespace

ProgressFolder::ProgressFolder(Engine& engine)
    : engine_(engine), budget_(engine.tuning().saving_share, engine.tuning().unsaved_seconds) {
  const std::uint64_t process = digest_of(digest_process(engine.channel()));
  const std::uint64_t name =
      on_root(engine.channel(), [&] { return checksum_of(finished_contexts.load(), process); });
  const plan::Settings& settings = engine.context().settings;
  folder_ = fs::absolute(settings.checkpoint_dir) / fmt::format(".progress-{:016x}", name);
  const std::vector<std::uint64_t> keys = on_root(engine.channel(), [&] {
    std::error_code ignored;
    if (settings.resume == Resume::kNone) fs::remove_all(folder_, ignored);
    journal_.emplace(folder_);
    return snapshots_in(folder_);
  });
  earlier_snapshots_ = {keys.begin(), keys.end()};
  has_earlier_actions_ =
      on_root(engine.channel(), [&] { return journal_ && journal_->has_earlier(); });
}

double ProgressFolder::now() const { return seconds_since(start_); }

fs::path ProgressFolder::snapshot_folder(std::uint64_t key) const {
  return folder_ / fmt::format("{:016x}", key);
}

void ProgressFolder::announce_resume() {
  if (std::exchange(has_announced_resume_, true) || engine_.rank() != 0) return;
  print_note(
      fmt::format("this run skips the work that an earlier one has saved in {}", folder_.string()));
}

std::optional<FinishedAction> ProgressFolder::take_action(std::uint64_t key) {
  if (!has_earlier_actions_) return std::nullopt;
  std::optional<FinishedAction> found =
      on_root(engine_.channel(), [&] { return journal_ ? journal_->take(key) : std::nullopt; });
  if (!found) return std::nullopt;
  announce_resume();
  journal_keys_.insert(key);
  return found;
}

std::optional<ProgressFolder::Restored> ProgressFolder::restore(std::uint64_t key, Schema schema) {
  if (!earlier_snapshots_.contains(key)) return std::nullopt;
  const fs::path folder = snapshot_folder(key);
  // This run may have used and removed it already.
  const auto exists = [&] { return try_status(folder / kManifestName).has_value(); };
  if (!on_root(engine_.channel(), exists)) return std::nullopt;
  try {
    const Manifest manifest = read_manifest(engine_, folder);
    Restored restored{read_snapshot(engine_, folder, manifest, {&schema, 1}).front(),
                      read_round_log(engine_, folder, manifest), hold(key)};
    announce_resume();
    return restored;
  } catch (const Error& error) {
    if (engine_.rank() == 0) {
      print_warning(fmt::format("{} is computed again: {}", folder.string(), error.what()));
    }
    earlier_snapshots_.erase(key);
    return std::nullopt;
  }
}

SnapshotHold ProgressFolder::hold(std::uint64_t key) {
  SnapshotHold held = holds_[key].lock();
  if (!held) holds_[key] = held = std::make_shared<const std::uint64_t>(key);
  return held;
}

// A long job flushes at most a few hundred times for each doubling of its age.
void ProgressFolder::add_action(const std::function<std::optional<FinishedAction>()>& action) {
  constexpr double kLeastShareBetweenFlushes = 0.002;
  if (!journal_) return;
  try {
    if (std::optional<FinishedAction> finished = action()) {
      journal_keys_.insert(finished->key);
      journal_->add(std::move(*finished));
    }
    const double unflushed = now() - flushed_at_;
    if (journal_->has_pending() && unflushed >= kLeastShareBetweenFlushes * now() &&
        budget_.allows(now(), journal_->pending_bytes(), unflushed)) {
      flush_journal();
      remove_unheld();
    }
  } catch (const Error& error) {
    stop_saving(error);
  }
}

SnapshotHold ProgressFolder::save(std::uint64_t key, const StoredBatches& data, double work,
                                  const Buffer& note) {
  enum Choice : std::uint8_t { kSkip, kIsSaved, kSave };
  try {
    const Choice choice = on_root(engine_.channel(), [&] {
      if (journal_ && holds_.contains(key)) return kIsSaved;
      if (!journal_ || !budget_.allows(now(), data.bytes(), work)) return kSkip;
      flush_journal();  // a retry comes this far only if it can skip the earlier actions
      return kSave;
    });
    if (choice != kSave) return choice == kIsSaved ? hold(key) : nullptr;
    const double began = now();
    const StoredBatches* const only = &data;
    write_snapshot(engine_, snapshot_folder(key), {}, {{&only, 1}, note});
    SnapshotHold held = hold(key);
    remove_unheld();
    budget_.note_saved(data.bytes(), now() - began);
    return held;
  } catch (const Error& error) {
    stop_saving(error);
    return nullptr;
  }
}

void ProgressFolder::revoke(std::uint64_t key) {
  earlier_snapshots_.erase(key);
  holds_.erase(key);
  if (engine_.rank() != 0) return;
  remove_snapshot(snapshot_folder(key));
  remove_unheld();
  if (journal_keys_.erase(key) == 0 || !journal_) return;
  journal_->add({.key = key, .is_revoked = true});
  if (flushed_at_ == 0 && !has_earlier_actions_) return;  // the entry itself is still pending
  try {
    flush_journal();
  } catch (const Error& error) {
    stop_saving(error);
  }
}

void ProgressFolder::flush_journal() {
  if (!journal_ || !journal_->has_pending()) return;
  const double began = now();
  const std::uint64_t bytes = journal_->pending_bytes();
  journal_->flush();
  flushed_at_ = now();
  budget_.note_saved(bytes, flushed_at_ - began);
}

// A hold also ends when an error unwinds the job, so its snapshot is removed only after a later
// success.
void ProgressFolder::remove_unheld() {
  std::erase_if(holds_, [&](const auto& entry) {
    if (!entry.second.expired()) return false;
    if (engine_.rank() == 0) remove_snapshot(snapshot_folder(entry.first));
    return true;
  });
}

// The saved progress is removed too, since its entries could no longer be revoked.
void ProgressFolder::stop_saving(const Error& error) {
  if (!journal_) return;
  print_warning(fmt::format("the job's progress is no longer saved: {}", error.what()));
  journal_.reset();
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void ProgressFolder::remove() noexcept {
  if (!std::exchange(is_in_use_, false) || engine_.rank() != 0) return;
  ++finished_contexts;
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace hmr::detail
