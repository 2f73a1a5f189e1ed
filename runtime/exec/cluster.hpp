// The ranks of a job, and their check that all of them are about to do the same thing.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "net/channel.hpp"
#include "net/collectives.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {

// Ending is announced as actions are, so a rank that ends early cannot leave the others waiting.
class Cluster {
 public:
  explicit Cluster(std::unique_ptr<Transport> transport);

  [[nodiscard]] Channel& channel() { return channel_; }

  // Collective. Ends the job if a rank is silent for so long. False if it cannot tell.
  bool watch(int seconds);

  // Throws on every rank, unless all have come with the same action and plan.
  void agree(std::string action, std::vector<Mark> plan);

  // This rank's last word. `error` is the message that it ends with, if any. Returns whether this
  // rank is the one to print it. Throws if the deadline passes.
  bool leave(const std::optional<std::string>& error, Deadline deadline = {},
             std::string record = {});

  // Hands in this rank's record for the report. A rank that is doing something else meanwhile sees
  // no difference. Returns the error that one of them is leaving with.
  std::optional<std::string> end_context(std::string record);
  // On rank 0: what has been handed in, by rank.
  std::vector<std::string> take_records() { return std::exchange(records_, {}); }

 private:
  struct Intent {
    std::string action;  // empty if the rank is leaving
    std::vector<Mark> plan;
    std::optional<std::string> error;
    std::string record{};
    bool ends_context = false;

    auto fields() { return std::tie(action, plan, error, record, ends_context); }
  };

  // Why the ranks can do nothing more together, and which of them says so.
  struct Ending {
    std::string message;
    int speaker;
  };

  std::vector<Intent> exchange(const Intent& own, Deadline deadline = {});
  static std::optional<Ending> find_ending(const std::vector<Intent>& intents);
  static void compare_with_first(const std::vector<Intent>& intents, std::size_t rank);

  Channel channel_;
  std::mutex mutex_;
  std::string last_action_;
  std::optional<Ending> ending_;
  std::vector<std::string> records_;
};

}  // namespace hmr::detail
