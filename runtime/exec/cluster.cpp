#include "exec/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <hmr/runtime/session.hpp>

#include "base/fault.hpp"

namespace hmr::detail {

Cluster::Cluster(std::unique_ptr<Transport> transport, Role role)
    : channel_(std::move(transport), {Tuning().frame_bytes, Tuning().credits}), role_(role) {}

bool Cluster::watch(int seconds) {
  return channel_.watch(seconds, [this, seconds](int rank) {
    const std::scoped_lock lock(mutex_);
    print_error(
        fmt::format("rank {} has been silent for {} s (HMR_HEARTBEAT): it is stopped, or its host "
                    "or its link is down; rank {} had come to {}",
                    rank, seconds, channel_.rank(), last_action_));
  });
}

void Cluster::agree(std::string action, std::vector<Mark> plan) {
  if (ending_) throw Error(ending_->message);
  std::unique_lock lock(mutex_);
  last_action_ = action;
  lock.unlock();
  const auto announcements = exchange({std::move(action), std::move(plan), {}});
  ending_ = find_ending(announcements);
  if (ending_) throw Error(ending_->message);
  for (std::size_t rank = 1; rank < announcements.size(); ++rank)
    compare_with_first(announcements, rank);
}

bool Cluster::leave(const std::optional<std::string>& error, Deadline deadline,
                    std::string record) {
  if (ending_) {
    return error && (error != ending_->message || ending_->reporter == channel_.rank());
  }
  const auto announcements = exchange({{}, {}, error}, std::move(record), deadline);
  ending_ = find_ending(announcements);
  // The first of the ranks that end with this message prints it.
  return error &&
         std::ranges::find(announcements, error, &Announcement::error) - announcements.begin() ==
             channel_.rank();
}

std::optional<std::string> Cluster::end_context(std::string record) {
  if (ending_) return ending_->message;
  for (Announcement& announcement : exchange({{}, {}, {}, true}, std::move(record))) {
    if (announcement.error) return std::move(announcement.error);
  }
  return {};
}

std::vector<Cluster::Announcement> Cluster::exchange(Announcement own, std::string record,
                                                     Deadline deadline) {
  while (true) {
    own.has_record = !record.empty();
    std::vector<Announcement> announcements = all_gather(channel_, own, deadline);
    carry_records(announcements, std::exchange(record, {}), deadline);
    if (own.ends_context || std::ranges::none_of(announcements, &Announcement::ends_context))
      return announcements;
  }
}

void Cluster::carry_records(const std::vector<Announcement>& announcements, std::string own,
                            Deadline deadline) {
  auto awaited = std::ranges::count_if(announcements, &Announcement::has_record);
  if (awaited == 0) return;
  Port port(channel_);
  if (channel_.rank() != 0) {
    if (!own.empty()) port.send(TrafficClass::kBulk, {.peer = 0, .body = Buffer::copy_of(own)});
    return poll_until(channel_, [&] { return channel_.all_sent(); }, deadline);
  }
  records_.resize(announcements.size());
  if (!own.empty()) {
    records_.front() = std::move(own);
    --awaited;
  }
  const auto have_all_come = [&] {
    for (std::optional<Message> message; (message = port.receive()); --awaited) {
      records_[message->peer] = message->body.text();
    }
    return awaited == 0;
  };
  poll_until(channel_, have_all_come, deadline);
}

std::optional<Cluster::Ending> Cluster::find_ending(
    const std::vector<Announcement>& announcements) {
  const auto first = [&](const auto& test) {
    return static_cast<int>(std::ranges::find_if(announcements, test) - announcements.begin());
  };
  const int leaving =
      first([](const Announcement& announcement) { return announcement.action.empty(); });
  const int acting =
      first([](const Announcement& announcement) { return !announcement.action.empty(); });
  const int failing =
      first([](const Announcement& announcement) { return announcement.error.has_value(); });
  const auto none = std::ssize(announcements);
  if (leaving == none) return std::nullopt;
  if (failing != none) return Ending{announcements[failing].error.value_or(""), failing};
  if (acting == none) return Ending{"the job has ended", 0};
  return Ending{fmt::format("rank {} ended while rank {} was at {}: every rank must call the same "
                            "actions",
                            leaving, acting, announcements[acting].action),
                acting};
}

void Cluster::compare_with_first(const std::vector<Announcement>& announcements, std::size_t rank) {
  const Announcement& first = announcements.front();
  const Announcement& other = announcements[rank];
  if (first.action != other.action) {
    throw Error(
        fmt::format("rank 0 is at {}, but rank {} is at {}: every rank must call the same "
                    "actions",
                    first.action, rank, other.action));
  }
  if (first.plan == other.plan) return;
  const auto [mine, theirs] = std::ranges::mismatch(first.plan, other.plan);
  const bool same_shape =
      mine != first.plan.end() && theirs != other.plan.end() && mine->what == theirs->what;
  throw Error(fmt::format("{}: ranks 0 and {} differ in {}", first.action, rank,
                          same_shape ? mine->what : "the operators that lead there"));
}

}  // namespace hmr::detail
