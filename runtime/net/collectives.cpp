#include "net/collectives.hpp"

#include <algorithm>
#include <thread>

#include "base/spin_wait.hpp"
#include "net/tree.hpp"
#include "sched/delays.hpp"

namespace hmr::detail {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr std::size_t kLargestControlMessage = 1024;

void send(Port& port, int to, Buffer body) {
  const TrafficClass traffic_class =
      body.size() <= kLargestControlMessage ? TrafficClass::kControl : TrafficClass::kBulk;
  port.send(traffic_class, {.peer = to, .body = std::move(body)});
}

Message receive(Channel& channel, Port& port, Deadline deadline) {
  Message received;
  const auto arrived = [&] {
    std::optional<Message> message = port.receive();
    if (message) received = std::move(*message);
    return message.has_value();
  };
  poll_until(channel, arrived, deadline);
  return received;
}

// Calls `join` with the results of this rank's children, in the order of their ranks, and passes
// its result on to the parent. Every rank gets that of rank 0.
Buffers up_and_down(Channel& channel, const std::function<Buffers(std::vector<Buffers>)>& join,
                    Deadline deadline = {}) {
  Port port(channel);
  const std::vector<int> children = children_of(channel.rank(), channel.size());
  std::vector<Buffers> results(children.size());
  for (std::size_t arrived = 0; arrived < children.size(); ++arrived) {
    const Message message = receive(channel, port, deadline);
    const auto place =
        std::ranges::count_if(children, [&](int child) { return child < message.peer; });
    results[place] = split_buffers(message.body);
  }
  if (channel.size() == 1) return join({});
  const Buffer joined = join_buffers(join(std::move(results)));
  if (channel.rank() != 0) send(port, parent_of(channel.rank()), joined);
  return split_buffers(broadcast(channel, joined, deadline));
}

// Returns the results of `work`, followed by its fault if it threw.
Buffers outcome_of(const std::function<Buffers()>& work) {
  Buffers outcome;
  std::optional<Fault> fault;
  try {
    outcome = work();
  } catch (...) {
    fault = current_fault();
  }
  outcome.push_back(pack(fault));
  return outcome;
}

Buffers results_of(Buffers outcome) {
  if (const auto fault = unpack<std::optional<Fault>>(outcome.back())) fault->raise();
  outcome.pop_back();
  return outcome;
}

}  // namespace

void poll_until(Channel& channel, const std::function<bool()>& done, Deadline deadline) {
  auto last_traffic = Clock::now();
  while (!done()) {
    const auto now = Clock::now();
    if (deadline && now > *deadline) throw Error("the other ranks do not answer");
    if (channel.poll()) {
      last_traffic = now;
    } else if (const double seconds = wait_after(Seconds(now - last_traffic).count());
               seconds == 0) {
      spin_wait();
    } else {
      std::this_thread::sleep_for(Seconds(seconds));
    }
  }
}

Buffer broadcast(Channel& channel, Buffer buffer, Deadline deadline) {
  Port port(channel);
  if (channel.rank() != 0) buffer = receive(channel, port, deadline).body;
  for (const int child : children_of(channel.rank(), channel.size())) send(port, child, buffer);
  poll_until(channel, [&] { return channel.all_sent(); }, deadline);
  return buffer;
}

std::vector<Buffer> all_gather_buffers(Channel& channel, Buffer mine, Deadline deadline) {
  const auto append = [&](const std::vector<Buffers>& subtrees) {
    Buffers gathered{std::move(mine)};
    for (const Buffers& each : subtrees) gathered.insert(gathered.end(), each.begin(), each.end());
    return gathered;
  };
  return up_and_down(channel, append, deadline);
}

std::vector<Buffers> all_gather_directly(Channel& channel, const Buffers& mine) {
  const std::vector<std::size_t> counts = all_gather(channel, mine.size());
  Port port(channel);
  std::vector<Buffers> by_rank(counts.size());
  by_rank[channel.rank()] = mine;
  std::size_t expected = 0;
  for (int step = 1; step < channel.size(); ++step) {
    const int peer = (channel.rank() + step) % channel.size();
    for (const Buffer& each : mine) port.send(TrafficClass::kBulk, {.peer = peer, .body = each});
    expected += counts[peer];
  }
  for (; expected != 0; --expected) {
    Message message = receive(channel, port, {});
    by_rank[message.peer].push_back(std::move(message.body));
  }
  poll_until(channel, [&] { return channel.all_sent(); });
  return by_rank;
}

Buffers all_reduce(Channel& channel, const std::function<Buffers(std::vector<Buffers>)>& join) {
  return results_of(up_and_down(channel, [&](std::vector<Buffers> children) {
    return outcome_of([&] {
      for (Buffers& child : children) child = results_of(std::move(child));
      return join(std::move(children));
    });
  }));
}

Buffers buffers_from_root(Channel& channel, const std::function<Buffers()>& work) {
  Buffers outcome = channel.rank() == 0 ? outcome_of(work) : Buffers();
  if (channel.size() > 1) outcome = split_buffers(broadcast(channel, join_buffers(outcome)));
  return results_of(std::move(outcome));
}

}  // namespace hmr::detail
