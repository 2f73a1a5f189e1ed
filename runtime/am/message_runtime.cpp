#include "am/message_runtime.hpp"

#include <utility>

#include "am/message_worker.hpp"

namespace hmr::detail {

PostOffice::PostOffice(Channel& channel, Routes routes, std::vector<CpuGroup> groups,
                       std::size_t credits)
    : channel_(channel),
      routes_(std::move(routes)),
      groups_(std::move(groups)),
      credits_(credits) {}

std::shared_ptr<Box> PostOffice::open_box(std::string name, std::size_t message_bytes) {
  std::erase_if(boxes_, [](const std::weak_ptr<Box>& box) { return box.expired(); });
  auto box = std::make_shared<Box>(routes_, std::move(name), message_bytes);
  boxes_.push_back(box);
  return box;
}

std::vector<std::shared_ptr<Box>> PostOffice::boxes() const {
  std::vector<std::shared_ptr<Box>> open;
  for (const std::weak_ptr<Box>& each : boxes_) {
    if (auto box = each.lock()) open.push_back(std::move(box));
  }
  return open;
}

std::unique_ptr<Epoch> PostOffice::begin_epoch() const {
  return std::make_unique<Epoch>(channel_, routes_, boxes(), credits_);
}

void PostOffice::run_epoch(const std::function<void(const Desk&)>& body) {
  Crew& crew = crew_ ? *crew_ : crew_.emplace(groups_);
  const std::unique_ptr<Epoch> epoch = begin_epoch();
  crew.run([&](std::size_t index) noexcept {
    Clerk clerk(*epoch, index);
    worker_of_thread = index + 1;
    try {
      body(clerk.desk());
    } catch (...) {
      epoch->fail(current_fault());
    }
    clerk.attend();
    worker_of_thread = 0;
  });
  epoch->conclude();
}

}  // namespace hmr::detail
