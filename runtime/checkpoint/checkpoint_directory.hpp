// The checkpoints of one name, as one use of that name sees them. There is a folder for each
// origin, and in that of a loop one for each round. All calls are collective.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "checkpoint/snapshot.hpp"

namespace hmr::detail {

// The round of a dataset's checkpoint.
inline constexpr std::int64_t kNoRound = -1;

struct Checkpoint {
  // Why it may be used.
  enum Basis : std::uint8_t {
    kSameOrigin,      // which is a proof for a dataset; a loop must still check its rounds
    kEarlierAttempt,  // of this very job
    kRequested,       // by HMR_RESUME=latest
  };

  std::filesystem::path folder;
  std::int64_t round;
  Basis basis;
  Manifest manifest;
  std::vector<std::shared_ptr<MaterializedDataset>> datasets{};
};

class CheckpointDirectory {
 public:
  // `call` is as messages name it. A loop's origin is always opaque.
  CheckpointDirectory(Engine& engine, const CheckpointName& name, std::string call,
                      LineageDigest origin);

  // Takes the folder for this job's writes, until the object ends. False, after a warning, if
  // another job has it.
  bool lock();

  // The best that is sound and may be used, up to `last_round`. It says why it passes any over.
  std::optional<Checkpoint> find(std::span<const Schema> schemas,
                                 std::int64_t last_round = kNoRound);
  // Another round from the same folder as `later`, if that is there and sound.
  [[nodiscard]] std::optional<Checkpoint> find_round(const Checkpoint& later, std::int64_t round,
                                                     std::span<const Schema> schemas) const;
  // Says in one line why `folder` is not used.
  void reject(const std::filesystem::path& folder, const std::string& why) const;

  // Fills in the origin, the time and the use of the name.
  void save(Manifest manifest, const SnapshotContent& content, std::int64_t round = kNoRound) const;
  void remove_rounds_but(std::int64_t round, std::int64_t earlier_round) const;

 private:
  struct Candidate;

  [[nodiscard]] std::string folder_name() const;
  [[nodiscard]] std::vector<Candidate> list_candidates(std::int64_t last_round) const;
  [[nodiscard]] Manifest read_manifest(const std::filesystem::path& folder) const;
  // Empty if nothing that can be seen differs.
  [[nodiscard]] std::string difference_from(const Manifest& manifest) const;
  void warn(const std::string& message) const;

  Engine& engine_;
  std::filesystem::path root_;
  std::uint64_t use_;
  std::string call_;
  LineageDigest origin_;
  std::filesystem::path own_folder_;
  bool is_claimed_ = false;  // only the attempts of this job write to `own_folder_`
  // If the job has several uses that look alike, a later attempt may skip some that have finished.
  // It then cannot tell which of the folders is its own.
  bool is_only_use_of_job_ = false;
  std::unique_ptr<File> lock_;  // on rank 0
};

// Throws for a name that cannot be a folder's. Counts the use of it.
CheckpointName name_checkpoint(Engine& engine, const char* call, const std::string& name,
                               SourceLine line);

// False, after a warning, if the job has no folder for them.
bool has_checkpoints(const Engine& engine, const std::string& call);

}  // namespace hmr::detail
