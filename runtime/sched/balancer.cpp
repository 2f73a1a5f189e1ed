#include "sched/balancer.hpp"

#include <algorithm>
#include <cstdint>
#include <ranges>

namespace hmr::detail {
namespace {

constexpr double kLeastGain = 0.05;   // of a pass; rates are not known more exactly
constexpr double kLeastLoss = 20e-3;  // a few time slices, which any rank may lose by chance

using Counts = std::vector<std::int64_t>;  // of splits, by node

// A node keeps its rate until its last task starts.
double pass_seconds(const Counts& held, std::span<const NodeCapacity> nodes) {
  double longest = 0;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (held[node] == 0) continue;
    const double last_start = static_cast<double>(held[node] - 1) / nodes[node].rate;
    longest = std::max(longest, last_start + nodes[node].task_seconds);
  }
  return longest;
}

std::int64_t splits_within(double seconds, const NodeCapacity& node) {
  const double last_start = seconds - node.task_seconds;
  return last_start < 0 ? 0 : 1 + static_cast<std::int64_t>(last_start * node.rate);
}

// Returns the time of the shortest pass that any placement allows, by bisection from `possible`.
double shortest_pass(std::int64_t splits, std::span<const NodeCapacity> nodes, double possible) {
  constexpr double kPrecision = 1e-3;
  for (double too_short = 0; possible - too_short > kPrecision * possible;) {
    const double middle = (too_short + possible) / 2;
    std::int64_t room = 0;
    for (const NodeCapacity& node : nodes) room += splits_within(middle, node);
    (room >= splits ? possible : too_short) = middle;
  }
  return possible;
}

// Nodes give up their last splits, so that what they keep stays in long runs.
std::vector<Move> even_out(std::span<const SplitRun> runs, Counts surplus) {
  std::vector<Move> moves;
  int to = 0;
  for (auto [splits, from] : std::views::reverse(runs)) {
    while (surplus[from] > 0 && splits.size() != 0) {
      while (surplus[to] >= 0) ++to;
      const std::int64_t count =
          std::min({surplus[from], -surplus[to], static_cast<std::int64_t>(splits.size())});
      moves.push_back({{splits.end - count, splits.end}, from, to});
      splits.end -= count;
      surplus[from] -= count;
      surplus[to] += count;
    }
  }
  return moves;
}

std::uint64_t most_through_one_node(std::span<const Move> moves, std::size_t nodes) {
  std::vector<std::uint64_t> passing(nodes);
  for (const Move& move : moves) {
    passing[move.from] += move.splits.size();
    passing[move.to] += move.splits.size();
  }
  return std::ranges::max(passing);
}

}  // namespace

std::vector<Move> Balancer::plan(std::span<const SplitRun> runs,
                                 std::span<const NodeCapacity> nodes, const Forecast& forecast) {
  if (forecast.move == 0 || !std::ranges::all_of(nodes, &NodeCapacity::is_known)) return {};
  Counts held(nodes.size());
  std::int64_t total = 0;
  for (const auto& [splits, holder] : runs) {
    held[holder] += static_cast<std::int64_t>(splits.size());
    total += static_cast<std::int64_t>(splits.size());
  }
  const double as_placed = pass_seconds(held, nodes);
  const double at_best = shortest_pass(total, nodes, as_placed);
  if (as_placed - at_best <= kLeastGain * as_placed) {
    lost_seconds_ = 0;
    return {};
  }
  lost_seconds_ += as_placed - at_best;

  for (std::size_t node = 0; node < nodes.size(); ++node) {
    held[node] -= splits_within(at_best, nodes[node]);
  }
  std::vector<Move> moves = even_out(runs, std::move(held));
  const auto splits = static_cast<double>(most_through_one_node(moves, nodes.size()));
  const double cost = splits * (forecast.move + forecast.upload) + forecast.round_trip;
  if (lost_seconds_ < cost + kLeastLoss) return {};
  lost_seconds_ = 0;
  return moves;
}

}  // namespace hmr::detail
