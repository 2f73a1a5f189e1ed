#include "net/local_transport.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <random>
#include <utility>

namespace hmr::detail {
namespace {

using Clock = std::chrono::steady_clock;

struct Mailbox {
  std::mutex mutex;
  std::multimap<Clock::time_point, Frame> by_arrival;  // equal times keep their order
};

class LocalTransport final : public Transport {
 public:
  LocalTransport(std::shared_ptr<std::vector<Mailbox>> mailboxes, int rank, std::uint64_t seed,
                 std::function<void()> before_send)
      : mailboxes_(std::move(mailboxes)),
        rank_(rank),
        random_(seed * mailboxes_->size() + rank),
        before_send_(std::move(before_send)) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(mailboxes_->size()); }
  [[nodiscard]] bool is_busy() const override { return false; }

  void send(Frame frame) override {
    if (before_send_) before_send_();
    // Delays are mostly short, and sometimes long enough for another rank to get a whole phase
    // ahead.
    const auto longest = random_() % 32 == 0 ? 2000 : 50;
    Clock::time_point& arrival = last_arrival_[{frame.peer, frame.traffic_class}];
    arrival = std::max(arrival, Clock::now() + std::chrono::microseconds(random_() % longest));

    Mailbox& mailbox = (*mailboxes_)[std::exchange(frame.peer, rank_)];
    const std::scoped_lock lock(mailbox.mutex);
    mailbox.by_arrival.emplace(arrival, std::move(frame));
  }

  std::optional<Frame> poll() override {
    Mailbox& mailbox = (*mailboxes_)[rank_];
    const std::scoped_lock lock(mailbox.mutex);
    const auto first = mailbox.by_arrival.begin();
    if (first == mailbox.by_arrival.end() || first->first > Clock::now()) return std::nullopt;
    return std::move(mailbox.by_arrival.extract(first).mapped());
  }

 private:
  std::shared_ptr<std::vector<Mailbox>> mailboxes_;
  int rank_;
  std::minstd_rand random_;
  std::function<void()> before_send_;
  std::map<std::pair<int, TrafficClass>, Clock::time_point> last_arrival_;
};

}  // namespace

std::vector<std::unique_ptr<Transport>> make_local_transports(
    int ranks, std::uint64_t seed, const std::function<void()>& before_send) {
  const auto mailboxes = std::make_shared<std::vector<Mailbox>>(ranks);
  std::vector<std::unique_ptr<Transport>> transports(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    transports[rank] = std::make_unique<LocalTransport>(mailboxes, rank, seed, before_send);
  }
  return transports;
}

}  // namespace hmr::detail
