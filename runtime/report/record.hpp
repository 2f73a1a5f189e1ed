// The data of a job's report and trace. Times are seconds since its Context was created.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "plan/describe.hpp"
#include "report/track.hpp"

namespace hmr::detail::report {

// The epochs of one line of the program, added up.
struct EpochTotals {
  std::uint64_t runs = 0;
  double seconds = 0;
  double busy_seconds = 0;     // of all workers
  double busiest_seconds = 0;  // of the busiest worker in each epoch
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
};

// The same over all ranks.
struct Epochs : EpochTotals {
  std::string name;
  int workers = 0;
  std::size_t busiest_rank = 0;

  // Returns the time by which the busiest worker has been busy longer than the mean.
  [[nodiscard]] double lost_seconds() const { return busiest_seconds - busy_seconds / workers; }
  [[nodiscard]] double imbalance() const {
    return busy_seconds > 0 ? busiest_seconds * workers / busy_seconds : 1;
  }
};

// What each rank records by itself, and sends to rank 0 at the end.
struct RankRecord {
  std::vector<std::string> activities{};    // the names that spans refer to
  std::vector<Track> tracks{};              // the first has the actions
  std::vector<std::uint64_t> sent_bytes{};  // to each rank
  std::uint64_t peak_bytes = 0;
  std::vector<EpochTotals> epochs{};  // by activity

  auto fields() { return std::tie(activities, tracks, sent_bytes, peak_bytes, epochs); }
};

struct RankShare {
  double busy_seconds = 0;  // of all its cores and GPUs
  std::uint64_t spilled_bytes = 0;
};

struct Rank {
  std::string host;
  int cores;
  std::vector<std::string> gpus;
  std::uint64_t budget_bytes;
  RankRecord record{};  // has no tracks if it did not arrive
};

// Repeated runs of a phase, as in a loop, add up in one entry.
struct Phase {
  std::string name;
  std::uint64_t runs = 0;
  double seconds = 0;
  double longest_tasks = 0;  // summed over the runs
  std::uint64_t cpu_tasks = 0;
  std::uint64_t gpu_tasks = 0;
  std::uint64_t shuffled_bytes = 0;
  std::vector<RankShare> ranks{};
};

struct StagePicture {
  plan::Levels levels;
  std::vector<SourceLine> lambdas;
  std::string kept_off_gpus;  // the reason, if the user could change it
};

struct Action {
  std::string name;
  std::uint64_t runs = 0;
  double seconds = 0;
  std::vector<StagePicture> stages{};  // of a recent run
};

// An observation from which the report may derive advice.
struct Finding {
  enum class Kind : std::uint8_t { kBoundRank, kHotKey, kComputedAgain };

  Kind kind;
  std::string subject;
  std::string instance{};  // the key, or the last of the actions
  double amount = 0;       // the key's share of the records, or the number of times
  std::size_t action = 0;  // the last one in which it was made, as an index into Job::actions
};

struct Job {
  enum class State : std::uint8_t { kUnfinished, kDone, kFailed };

  std::string program;
  State state = State::kUnfinished;
  std::string error{};  // the last one, even if it was caught
  double seconds = 0;
  std::vector<Rank> ranks{};
  std::vector<Phase> phases{};
  std::vector<Action> actions{};
  std::vector<Finding> findings{};

  [[nodiscard]] int workers() const;
  [[nodiscard]] double seconds_in_actions() const;
  // Returns the busy time for each worker on the busiest rank, divided by that of the whole job.
  [[nodiscard]] double skew_of(const Phase& phase, std::size_t* busiest = nullptr) const;
  [[nodiscard]] std::uint64_t spilled_by(std::size_t rank) const;
  [[nodiscard]] std::vector<Epochs> epochs() const;
};

}  // namespace hmr::detail::report
