// The ranks of a job. Before each action they check that all of them are about to do the same
// thing. A rank announces its exit in the same way, so it cannot leave the others waiting.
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

class Cluster {
 public:
  // A guest runs inside another program, which owns the process and MPI.
  enum Role : bool { kOwner, kGuest };

  explicit Cluster(std::unique_ptr<Transport> transport, Role role = kOwner);

  [[nodiscard]] bool is_guest() const { return role_ == kGuest; }

  [[nodiscard]] Channel& channel() { return channel_; }

  // Collective. Starts a heartbeat that ends the job if a rank is silent for `seconds`. Returns
  // false if the transport cannot run one.
  bool watch(int seconds);

  // Throws on every rank, unless all have come with the same action and plan.
  void agree(std::string action, std::vector<Mark> plan);

  // Announces this rank's exit, with its error message if it has one. Returns whether this rank
  // should print that message. Throws if the deadline passes.
  bool leave(const std::optional<std::string>& error, Deadline deadline = {},
             std::string record = {});

  // Sends this rank's record for the report to rank 0. Ranks that are at an action meanwhile are
  // not affected. Returns the error with which some rank is exiting, if any.
  std::optional<std::string> end_context(std::string record);
  // Returns, on rank 0, the records that it has received, by rank.
  std::vector<std::string> take_records() { return std::exchange(records_, {}); }

 private:
  struct Announcement {
    std::string action;  // empty if the rank is leaving
    std::vector<Mark> plan;
    std::optional<std::string> error;
    bool ends_context = false;
    bool has_record = false;  // which goes to rank 0 alone

    auto fields() { return std::tie(action, plan, error, ends_context, has_record); }
  };

  // Why the job cannot go on, and which rank prints that.
  struct Ending {
    std::string message;
    int reporter;
  };

  std::vector<Announcement> exchange(Announcement own, std::string record = {},
                                     Deadline deadline = {});
  void carry_records(const std::vector<Announcement>& announcements, std::string own,
                     Deadline deadline);
  static std::optional<Ending> find_ending(const std::vector<Announcement>& announcements);
  static void compare_with_first(const std::vector<Announcement>& announcements, std::size_t rank);

  Channel channel_;
  Role role_;
  std::mutex mutex_;
  std::string last_action_;
  std::optional<Ending> ending_;
  std::vector<std::string> records_;
};

}  // namespace hmr::detail
