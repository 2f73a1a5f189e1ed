#include "network.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <hmr/runtime/session.hpp>

#include "base/arithmetic.hpp"
#include "base/buffer.hpp"
#include "net/tree.hpp"
#include "sched/delays.hpp"

namespace hmr::simulator {

double Network::handling(double bytes) const {
  const double frames = std::ceil(bytes / static_cast<double>(detail::Tuning().frame_bytes));
  return frames * machine_.per_frame + bytes * machine_.per_byte;
}

double Network::spend(int node, double time, double seconds) {
  return nodes_[node].free_at = std::max(time, free_at(node)) + seconds;
}

double Network::send(int node, double time, double bytes) {
  double& link = nodes_[node].link_free_at;
  link = std::max(link, std::max(time, free_at(node))) + bytes / machine_.bandwidth;
  return std::max(link, spend(node, time, handling(bytes))) + machine_.latency;
}

double Network::receive(int node, double time, double bytes, bool are_busy) {
  return spend(node, next_poll(node, time, are_busy), handling(bytes));
}

double Network::next_poll(int node, double time, bool are_busy) const {
  const double quiet = time - free_at(node);
  const auto rest_after = are_busy ? detail::nap_after : detail::wait_after;
  if (quiet <= 0 || rest_after(quiet) == 0) return std::max(time, free_at(node));
  double slept = 0;
  while (slept < quiet && rest_after(slept) < detail::kLongestNap) {
    slept += rest_after(slept) + machine_.wake;
  }
  const double period = detail::kLongestNap + machine_.wake;
  return free_at(node) + slept + std::ceil(std::max(0.0, quiet - slept) / period) * period;
}

void Network::all_gather(const std::vector<std::size_t>& elements, std::size_t element_bytes) {
  if (size() == 1) return;
  std::vector<double> bytes(size());  // of each node's subtree
  for (int node = size() - 1; node >= 0; --node) {
    const std::size_t packed = elements[node] * element_bytes + detail::kWord;
    bytes[node] += static_cast<double>(detail::round_up(packed, detail::Buffer::kAlignment));
    if (node != 0) bytes[detail::parent_of(node)] += bytes[node];
  }
  up_and_down(bytes, 0);
  const auto all = static_cast<double>(std::reduce(elements.begin(), elements.end()));
  for (int node = 0; node < size(); ++node) spend(node, 0, all * machine_.per_element);
}

void Network::all_reduce(double bytes, double seconds_to_join) {
  up_and_down(std::vector(size(), bytes), seconds_to_join);
}

// Each frame is sent, received, and answered by a credit, which is sent and received.
void Network::all_to_all(double bytes, double parcels) {
  if (size() == 1) return;
  const double peers = std::min<double>(size() - 1, parcels);
  const double each_way =
      peers * (handling(bytes / peers) + machine_.per_frame) + parcels * machine_.per_element;
  const double last_arrival =
      end() + std::max(each_way, bytes / machine_.bandwidth) + 2 * machine_.latency;
  for (int node = 0; node < size(); ++node) {
    spend(node, 0, 2 * each_way);
    spend(node, last_arrival, 0);
  }
}

double Network::end() const { return std::ranges::max(nodes_, {}, &Node::free_at).free_at; }

void Network::up_and_down(const std::vector<double>& bytes, double seconds_to_join) {
  std::vector<double> arrival(size());
  for (int node = size() - 1; node >= 0; --node) {
    std::vector<int> children = detail::children_of(node, size());
    std::ranges::sort(children, {}, [&](int child) { return arrival[child]; });
    for (const int child : children) receive(node, arrival[child], bytes[child], false);
    spend(node, 0, static_cast<double>(children.size()) * seconds_to_join);
    if (node != 0) arrival[node] = send(node, 0, bytes[node]);
  }
  for (int node = 0; node < size(); ++node) {
    if (node != 0) receive(node, arrival[node], bytes[0], false);
    for (const int child : detail::children_of(node, size()))
      arrival[child] = send(node, 0, bytes[0]);
  }
}

}  // namespace hmr::simulator
