#include "sched/job_tracker.hpp"

#include <algorithm>
#include <cmath>

#include "sched/delays.hpp"

namespace hmr::detail {
namespace {

// A partition is never taken back, so a node gets only a part of its share at a time. It can then
// be this many times slower than it seemed, and still end with the others. A GPU may be faster by
// far more, so a node that a GPU may outrun gets only enough to stay busy.
constexpr double kCautionBeforeReport = 8;
constexpr double kCautionAfterReport = 4;
// Equal nodes differ by less than this, so none is dismissed because of another's stale report.
constexpr double kClearlySlower = 1.25;

std::uint64_t whole_splits(double splits) {
  return static_cast<std::uint64_t>(std::ceil(std::max(splits, 0.0)));
}

}  // namespace

void JobTracker::Progress::add(const Progress& other, int sign) {
  nodes += sign * other.nodes;
  capacity += sign * other.capacity;
  rate += sign * other.rate;
  committed += sign * other.committed;
  in_flight += sign * other.in_flight;
  if (nodes == 0) *this = {};  // or rounding would leave a residue
}

JobTracker::JobTracker(const std::vector<SplitRun>& input, const std::vector<NodeCapacity>& nodes,
                       const Forecast& forecast)
    : answer_time_(answer_time(forecast, nodes.size())) {
  nodes_.reserve(nodes.size());
  for (const NodeCapacity& node : nodes) {
    nodes_.push_back({node.rate, node.may_be_outrun});
    capacity_ += node.rate;
  }
  for (const auto& [splits, holder] : input) {
    if (holder == kAnyNode) {
      free_.add(splits);
    } else if (splits.size() != 0) {
      nodes_[holder].opening.partitions.push_back(splits);
    }
  }
  if (free_.empty()) return;
  // Asking cannot help a phase that is over by the time of the second answer.
  const bool is_short = std::ranges::all_of(nodes, &NodeCapacity::is_known) &&
                        static_cast<double>(free_.size()) / capacity_ < 2 * answer_time_;
  assign_openings(nodes, is_short || nodes.size() == 1);
}

// Every node gets a split while there are any, so that its speed is measured.
void JobTracker::assign_openings(const std::vector<NodeCapacity>& nodes, bool everything) {
  const auto total = static_cast<double>(free_.size());
  double owed = 0;  // carries the fractions on
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const double share = total * nodes[i].rate / capacity_;
    const double fills_workers = std::min<double>(nodes[i].workers, share);
    const double safe = nodes[i].may_be_outrun ? 0 : share / kCautionBeforeReport;
    owed += everything ? share : std::max(safe, fills_workers);
    const std::uint64_t later_nodes = nodes.size() - 1 - i;
    std::uint64_t size = everything && later_nodes == 0 ? free_.size() : whole_splits(owed - 0.5);
    size = std::max<std::uint64_t>(
        1, std::min(size, free_.size() - std::min(later_nodes, free_.size())));
    owed -= static_cast<double>(size);

    Opening& opening = nodes_[i].opening;
    opening.to_come = whole_splits(share - static_cast<double>(size));
    while (size != 0 && !free_.empty()) {
      size -= opening.partitions.emplace_back(free_.cut_front(size)).size();
    }
    std::ranges::sort(opening.partitions, {}, &Partition::begin);
  }
  asking_nodes_ = free_.empty() ? 0 : nodes_.size();
  for (Node& node : nodes_) {
    node.opening.may_ask = expects_requests();
    node.opening.answer_time = answer_time_;
    if (!expects_requests()) node.opening.to_come = 0;
  }
}

// Partitions shrink with the remaining work, so that all nodes finish at about the same time. Each
// lasts long enough for the next to arrive in time, which also bounds the load on rank 0.
Grant JobTracker::next(int node, const Request& request, double now) {
  Node& asker = nodes_[node];
  reported_.add(asker.progress, -1);
  asker.progress = {};
  if (free_.empty() || is_too_slow(request, now)) {
    capacity_ -= asker.capacity;
    --asking_nodes_;
    return {};
  }
  const double share = share_of(asker, request, now);
  const double caution = request.rate > 0 ? kCautionAfterReport : kCautionBeforeReport;
  const double safe = asker.may_be_outrun ? 0 : share / caution;
  const std::uint64_t size = whole_splits(std::max(safe, request.rate * answer_time_));
  const Partition splits = free_.cut_front(std::max({size, request.fewest, std::uint64_t{1}}));

  const auto granted = static_cast<double>(splits.size());
  if (request.rate > 0) {
    asker.progress = {1, asker.capacity, request.rate,
                      request.rate * now + request.backlog + granted,
                      request.rate * request.task_seconds};
    reported_.add(asker.progress, 1);
  }
  return {splits, std::min(whole_splits(share - granted), free_.size())};
}

// Nodes that have not reported are taken to be as far off their capacity as those that have.
double JobTracker::share_of(const Node& node, const Request& request, double now) const {
  const auto left = static_cast<double>(free_.size());
  if (request.rate == 0) return left * node.capacity / std::max(capacity_, node.capacity);
  const double heard_of = reported_.capacity + node.capacity;
  const double rate = (reported_.rate + request.rate) * std::max(1.0, capacity_ / heard_of);
  const double backlogs = std::max(0.0, reported_.committed - reported_.rate * now);
  return (left + backlogs + request.backlog) * request.rate / rate - request.backlog;
}

// Whether the other nodes would finish all remaining splits before this node finished one more.
bool JobTracker::is_too_slow(const Request& request, double now) const {
  if (request.rate == 0 || reported_.nodes == 0) return false;
  const double their_task = reported_.in_flight / reported_.rate;
  const double their_end = std::max(now, reported_.committed / reported_.rate) +
                           static_cast<double>(free_.size()) / reported_.rate + their_task;
  return request.task_seconds > kClearlySlower * their_task &&
         now + request.backlog / request.rate + request.task_seconds > their_end;
}

}  // namespace hmr::detail
