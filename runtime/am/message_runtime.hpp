// What a rank keeps from epoch to epoch: its routes, its mailboxes and its threads. Only the thread
// that owns the network may call it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "am/epoch.hpp"
#include "am/epoch_threads.hpp"
#include "am/mailbox_state.hpp"
#include "am/routes.hpp"

namespace hmr::detail {

class MessageRuntime {
 public:
  MessageRuntime(Channel& channel, Routes routes, std::vector<CpuGroup> groups,
                 std::size_t credits);

  [[nodiscard]] const Routes& routes() const { return routes_; }

  // It is open for as long as the caller keeps it.
  std::shared_ptr<MailboxState> open_box(std::string name, std::size_t message_bytes);
  // Oldest first. Ranks must agree on these, since a parcel names its mailbox by its place here.
  [[nodiscard]] std::vector<std::shared_ptr<MailboxState>> boxes() const;

  // Collective. For a caller that is its rank's only worker, and brings a MessageWorker of its own.
  [[nodiscard]] std::unique_ptr<Epoch> begin_epoch() const;
  // Collective. An exception in any body or handler becomes an hmr::Error on all ranks.
  void run_epoch(const std::function<void(const WorkerInfo&)>& body);

 private:
  Channel& channel_;
  Routes routes_;
  std::vector<CpuGroup> groups_;
  std::size_t credits_;
  std::vector<std::weak_ptr<MailboxState>> boxes_;
  std::optional<EpochThreads> threads_;  // from the first epoch on
};

}  // namespace hmr::detail
