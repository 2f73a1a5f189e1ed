#include "am/message_runtime.hpp"

#include <utility>

#include "am/message_worker.hpp"

namespace hmr::detail {

MessageRuntime::MessageRuntime(Channel& channel, Routes routes, std::vector<CpuGroup> groups,
                               std::size_t credits)
    : channel_(channel),
      routes_(std::move(routes)),
      groups_(std::move(groups)),
      credits_(credits) {}

std::shared_ptr<MailboxState> MessageRuntime::open_box(std::string name,
                                                       std::size_t message_bytes) {
  std::erase_if(boxes_, [](const std::weak_ptr<MailboxState>& box) { return box.expired(); });
  auto box = std::make_shared<MailboxState>(routes_, std::move(name), message_bytes);
  boxes_.push_back(box);
  return box;
}

std::vector<std::shared_ptr<MailboxState>> MessageRuntime::boxes() const {
  std::vector<std::shared_ptr<MailboxState>> open;
  for (const std::weak_ptr<MailboxState>& each : boxes_) {
    if (auto box = each.lock()) open.push_back(std::move(box));
  }
  return open;
}

std::unique_ptr<Epoch> MessageRuntime::begin_epoch() const {
  return std::make_unique<Epoch>(channel_, routes_, boxes(), credits_);
}

std::vector<WorkerEffort> MessageRuntime::run_epoch(
    const std::function<void(const WorkerInfo&)>& body) {
  EpochThreads& threads = threads_ ? *threads_ : threads_.emplace(groups_);
  const std::unique_ptr<Epoch> epoch = begin_epoch();
  std::vector<WorkerEffort> efforts(routes_.workers_here());
  threads.run([&](std::size_t index) noexcept {
    MessageWorker worker(*epoch, index);
    worker_of_thread = index + 1;
    try {
      body(worker.info());
    } catch (...) {
      epoch->fail(current_fault());
    }
    worker.serve_to_end();
    efforts[index] = worker.effort();
    worker_of_thread = 0;
  });
  epoch->conclude();
  return efforts;
}

}  // namespace hmr::detail
