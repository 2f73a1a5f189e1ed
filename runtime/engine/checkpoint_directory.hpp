// The checkpoints of one name: a folder for each origin, and in that of a loop one for each round.
// All calls are collective.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "engine/snapshot.hpp"

namespace hmr::detail {

class CheckpointDirectory {
 public:
  // Of what is no loop.
  static constexpr std::int64_t kNoRound = -1;

  struct Found {
    std::int64_t round;
    std::map<std::uint64_t, std::uint64_t> counters;
    std::vector<std::shared_ptr<Held>> datasets;
  };

  // `call` is as messages name it.
  CheckpointDirectory(Engine& engine, const std::string& name, std::string call, Origin origin);

  // The latest that is sound and may be used, up to `last_round`. It says why it passes any over.
  std::optional<Found> find(std::span<const Schema> schemas, std::int64_t last_round = kNoRound);
  // Of a loop's rounds, only this one and the one before it stay.
  void save(std::span<const Stored* const> datasets,
            std::map<std::uint64_t, std::uint64_t> counters, std::int64_t round = kNoRound);

 private:
  struct Candidate {
    std::string folder;
    std::int64_t round = kNoRound;
    std::int64_t written_at = 0;

    auto fields() { return std::tie(folder, round, written_at); }
  };

  [[nodiscard]] std::filesystem::path own_folder() const;
  [[nodiscard]] std::vector<Candidate> list_candidates(std::int64_t last_round) const;
  [[nodiscard]] Manifest read_manifest(const std::string& folder) const;
  // Empty if this job would make the same.
  [[nodiscard]] std::string difference_from(const Manifest& manifest) const;
  void warn(const std::string& message) const;

  Engine& engine_;
  std::filesystem::path folder_;
  std::string call_;
  Origin origin_;
  std::int64_t round_before_ = kNoRound;
};

// False, after a warning, if the job has no folder for them.
bool has_checkpoints(const Engine& engine, const std::string& call);

}  // namespace hmr::detail
