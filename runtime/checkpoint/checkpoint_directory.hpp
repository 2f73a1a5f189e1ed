// The checkpoints that are stored under one name. Each lineage digest has a folder, and a loop's
// folder has a subfolder for each stored round. All calls are collective.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "checkpoint/snapshot.hpp"

namespace hmr::detail {

// The round number of a checkpoint that belongs to a dataset and not to a loop.
inline constexpr std::int64_t kNoRound = -1;

struct Checkpoint {
  // The reason why this run may use the checkpoint.
  enum Basis : std::uint8_t {
    kSameLineage,     // this suffices for a dataset; a loop must still check its rounds
    kEarlierAttempt,  // an earlier attempt of this very job wrote it
    kRequested,       // the user has set HMR_RESUME=latest
  };

  std::filesystem::path folder;
  std::int64_t round;
  Basis basis;
  Manifest manifest;
  std::vector<std::shared_ptr<MaterializedDataset>> datasets{};
};

class CheckpointDirectory {
 public:
  // `call` names the user's call in messages. A loop's digest is always opaque.
  CheckpointDirectory(Engine& engine, const CheckpointName& name, std::string call,
                      LineageDigest digest);

  // Reserves the folder for this job's writes until this object is destroyed. If another job has
  // it, prints a warning and returns false.
  bool lock();

  // Returns the best undamaged checkpoint that may be used, up to `last_round`. Prints the reason
  // for each one that it skips.
  std::optional<Checkpoint> find(std::span<const Schema> schemas,
                                 std::int64_t last_round = kNoRound);
  // Returns another round from the same folder as `later`, if it exists and is undamaged.
  [[nodiscard]] std::optional<Checkpoint> find_round(const Checkpoint& later, std::int64_t round,
                                                     std::span<const Schema> schemas) const;
  // Prints one line that says why `folder` is not used.
  void reject(const std::filesystem::path& folder, const std::string& why) const;

  // Writes a checkpoint, and fills in the manifest's digest, time and use number.
  void save(Manifest manifest, const SnapshotContent& content, std::int64_t round = kNoRound) const;
  void remove_rounds_but(std::int64_t round, std::int64_t earlier_round) const;

 private:
  struct Candidate;

  [[nodiscard]] std::string folder_name() const;
  [[nodiscard]] std::vector<Candidate> list_candidates(std::int64_t last_round) const;

  // Describes how the checkpoint's lineage differs from this one. Empty if HMR sees no difference.
  [[nodiscard]] std::string difference_from(const Manifest& manifest) const;
  void warn(const std::string& message) const;

  Engine& engine_;
  std::filesystem::path root_;
  std::uint64_t use_;
  std::string call_;
  LineageDigest digest_;
  std::filesystem::path own_folder_;
  bool is_claimed_ = false;  // only the attempts of this job write to `own_folder_`
  // If the job uses the name several times with equal digests, a later attempt may skip the uses
  // that have finished. It then cannot tell which of the folders belongs to this use.
  bool is_only_use_of_job_ = false;
  std::unique_ptr<File> lock_;  // on rank 0
};

// Names the job, and this run within its attempt. It is empty outside hmr-retry and Slurm.
std::string run_of_job(Engine& engine);

// Counts one more use of a name. Throws if the name cannot be a folder's.
CheckpointName name_checkpoint(Engine& engine, const char* call, const std::string& name,
                               SourceLine line);

// Returns false, after a warning, if the job has no checkpoint folder.
bool has_checkpoints(const Engine& engine, const std::string& call);

}  // namespace hmr::detail
