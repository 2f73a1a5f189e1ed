// Graphs to test with, and the textbook's answers for them on one thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "support/draw.hpp"
#include "support/mail.hpp"

namespace hmr::test {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T>
using ById = std::map<std::uint64_t, T>;

// Spread over all 64 bits, and with the least and the greatest.
inline std::uint64_t sparse_id(std::uint64_t number) {
  return number == 1 ? UINT64_MAX : number * 0x9e3779b97f4a7c15;
}

// With loops, parallel edges, weights of 0, two hubs, and a part that is cut off from the rest.
inline std::vector<Edge> tangle(std::uint64_t seed, std::uint64_t vertices, std::uint64_t count) {
  Random random(seed);
  std::vector<Edge> edges;
  const auto add = [&](std::uint64_t from, std::uint64_t to) {
    edges.push_back({sparse_id(from), sparse_id(to), static_cast<double>(random.below(1000)) / 64});
  };
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t from = random.below(vertices);
    add(from, random.below(vertices));
  }
  for (std::uint64_t other = 0; other < vertices; other += 2) {
    add(0, other);
    add(other, 1);
  }
  for (std::uint64_t i = 0; i < 5; ++i) add(vertices + i, vertices + i + 1);
  return edges;
}

inline std::vector<Edge> path(std::uint64_t length) {
  std::vector<Edge> edges;
  edges.reserve(length);
  for (std::uint64_t i = 0; i < length; ++i) {
    edges.push_back({sparse_id(i), sparse_id(i + 1), 1.0 + static_cast<double>(i % 3)});
  }
  return edges;
}

// Three quarters of the edges of a square, whose ids are dense and go row by row.
inline std::vector<Edge> grid(std::uint64_t side) {
  Random random(side);
  std::vector<Edge> edges{{0, 1, 1}, {0, side, 1}};
  for (std::uint64_t from = 1; from < side * side; ++from) {
    for (const std::uint64_t to : {from % side == side - 1 ? from : from + 1, from + side}) {
      if (to >= side * side || random.below(4) == 0) continue;
      edges.push_back({from, to, static_cast<double>(1 + random.below(255))});
    }
  }
  return edges;
}

inline Graph graph_of(const Context& cx, const std::vector<Edge>& edges, GraphOptions options) {
  return {cx, cx.from_local(cx.is_root() ? edges : std::vector<Edge>()), options};
}

template <class T>
ById<T> by_id(const VertexMap<T>& values) {
  const auto all = values.to_dataset().collect();
  return {all.begin(), all.end()};
}

struct ModelGraph {
  ById<ById<double>> out;

  ModelGraph(const std::vector<Edge>& edges, GraphOptions options) {
    const auto add = [&](std::uint64_t from, std::uint64_t to, double weight) {
      double& kept = out[from].try_emplace(to, weight).first->second;
      kept = std::min(kept, weight);
    };
    for (const auto [from, to, weight] : edges) {
      out[from];
      out[to];
      if (from == to) continue;
      add(from, to, options.weighted ? weight : 1);
      if (options.undirected) add(to, from, options.weighted ? weight : 1);
    }
  }

  [[nodiscard]] ById<double> filled_with(double value) const {
    ById<double> values;
    for (const auto& [id, arcs] : out) values[id] = value;
    return values;
  }

  // Dijkstra's algorithm.
  [[nodiscard]] ById<double> distances_from(std::uint64_t source) const {
    ById<double> distances = filled_with(kInfinity);
    for (std::set<std::pair<double, std::uint64_t>> queue{{0, source}}; !queue.empty();) {
      const auto [distance, id] = queue.extract(queue.begin()).value();
      if (distances[id] != kInfinity) continue;
      distances[id] = distance;
      for (const auto [to, weight] : out.at(id)) queue.emplace(distance + weight, to);
    }
    return distances;
  }

  [[nodiscard]] ById<double> pagerank(int rounds) const {
    const auto size = static_cast<double>(out.size());
    ById<double> ranks = filled_with(1 / size);
    for (int round = 0; round < rounds; ++round) {
      double stranded = 0;
      for (const auto& [id, arcs] : out) stranded += arcs.empty() ? ranks[id] : 0;
      ById<double> next = filled_with((0.15 + 0.85 * stranded) / size);
      for (const auto& [id, arcs] : out) {
        for (const auto [to, weight] : arcs) {
          next[to] += 0.85 * ranks[id] / static_cast<double>(arcs.size());
        }
      }
      ranks = next;
    }
    return ranks;
  }

  // The neighbours in both directions. One that is both comes twice, unless the graph is
  // undirected.
  [[nodiscard]] ById<std::multiset<std::uint64_t>> neighbours() const {
    ById<std::multiset<std::uint64_t>> all;
    for (const auto& [from, arcs] : out) {
      all[from];
      for (const auto& [to, weight] : arcs) all[from].insert(to), all[to].insert(from);
    }
    return all;
  }

  [[nodiscard]] ById<std::uint64_t> labels(int rounds) const {
    ById<std::uint64_t> labels;
    for (const auto& [id, arcs] : out) labels[id] = id;
    for (int round = 0; round < rounds; ++round) {
      const ById<std::uint64_t> before = labels;
      for (const auto& [id, around] : neighbours()) {
        ById<int> votes;
        for (const std::uint64_t other : around) ++votes[before.at(other)];
        if (votes.empty()) continue;
        labels[id] = std::ranges::max_element(votes, {}, &ById<int>::value_type::second)->first;
      }
    }
    return labels;
  }

  // For each vertex, the number of its neighbours and that of the arcs among them.
  [[nodiscard]] ById<std::pair<double, double>> neighbourhoods() const {
    ById<std::pair<double, double>> counts;
    for (const auto& [id, around] : neighbours()) {
      const std::set<std::uint64_t> distinct(around.begin(), around.end());
      auto& [size, arcs] = counts[id] = {static_cast<double>(distinct.size()), 0};
      for (const std::uint64_t from : distinct) {
        for (const auto& [to, weight] : out.at(from)) arcs += distinct.contains(to) ? 1 : 0;
      }
    }
    return counts;
  }

  // Of an undirected graph.
  [[nodiscard]] ById<std::uint64_t> components() const {
    ById<std::uint64_t> names;
    for (const auto& [least, arcs] : out) {
      if (names.contains(least)) continue;
      for (const auto [id, distance] : distances_from(least)) {
        if (distance != kInfinity) names[id] = least;
      }
    }
    return names;
  }
};

}  // namespace hmr::test
