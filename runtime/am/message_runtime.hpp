// The state that a rank keeps between epochs: its routes, its mailboxes and its threads. Only the
// thread that owns the network may call it.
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
#include "am/worker_effort.hpp"

namespace hmr::detail {

class MessageRuntime {
 public:
  MessageRuntime(Channel& channel, Routes routes, std::vector<CpuGroup> groups,
                 std::size_t credits);

  [[nodiscard]] const Routes& routes() const { return routes_; }

  // The mailbox stays open for as long as the caller keeps the result.
  std::shared_ptr<MailboxState> open_box(std::string name, std::size_t message_bytes);
  // Returns the open mailboxes, oldest first. All ranks must agree on them, since a parcel names
  // its mailbox by its index here.
  [[nodiscard]] std::vector<std::shared_ptr<MailboxState>> boxes() const;

  // Collective. Starts an epoch for a caller that is its rank's only worker, and has its own
  // MessageWorker.
  [[nodiscard]] std::unique_ptr<Epoch> begin_epoch() const;
  // Collective. An exception in any body or handler becomes an hmr::Error on all ranks. The
  // result is by worker.
  std::vector<WorkerEffort> run_epoch(const std::function<void(const WorkerInfo&)>& body);

 private:
  Channel& channel_;
  Routes routes_;
  std::vector<CpuGroup> groups_;
  std::size_t credits_;
  std::vector<std::weak_ptr<MailboxState>> boxes_;
  std::optional<EpochThreads> threads_;  // started by the first epoch
};

}  // namespace hmr::detail
