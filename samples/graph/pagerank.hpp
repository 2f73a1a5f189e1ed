// PageRank as LDBC Graphalytics defines it. Each vertex sums its neighbours' contributions from a
// replica on its own rank, so only hubs need messages.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <hmr/hmr.hpp>

#include "totals.hpp"

namespace graphs {

// Separate partial sums keep several loads in flight at once.
inline double sum_over(const hmr::Arcs& arcs, const hmr::VertexReplica<double>& values) {
  std::array<double, 4> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= arcs.size(); i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += values[arcs[i + lane]];
  }
  for (; i < arcs.size(); ++i) sums[0] += values[arcs[i]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

inline hmr::VertexMap<double> pagerank(const hmr::Graph& graph, int iterations) {
  constexpr double kDamping = 0.85;
  struct Share {
    hmr::Vertex hub;
    double rank;
  };

  const hmr::Context& cx = graph.context();
  const auto vertices = static_cast<double>(graph.vertex_count());
  hmr::VertexMap<double> ranks(graph, 1 / vertices);
  hmr::VertexReplica<double> gifts(graph);
  const hmr::Mailbox<Share> shares(
      cx, [&](hmr::Worker&, const Share& share) { ranks[share.hub] += share.rank; });

  for (int round = 0; round < iterations; ++round) {
    // A vertex without outgoing arcs spreads its rank over all vertices.
    const double stranded = total_of(cx, [&](hmr::Worker& me) {
      const hmr::GraphPart part = graph.part(me);
      double sum = 0;
      const auto own_ranks = ranks.of(me);
      for (const hmr::Vertex vertex : part)
        sum += part.out_degree(vertex) == 0 ? own_ranks[vertex] : 0;
      return sum;
    });
    gifts.assign([&](const hmr::GraphPart& part, hmr::Vertex vertex) {
      const std::uint64_t degree = part.out_degree(vertex);
      return degree == 0 ? 0 : ranks[vertex] / static_cast<double>(degree);
    });
    const double base = (1 - kDamping + kDamping * stranded) / vertices;
    // A worker sets all its own ranks before its first send, and so before any handler adds to one.
    cx.epoch([&](hmr::Worker& me) {
      const hmr::GraphPart part = graph.part(me);
      part.for_each_row([&](hmr::Vertex vertex) {
        const double received = kDamping * sum_over(part.in(vertex), gifts);
        if (part.owns(vertex)) {
          ranks[vertex] = base + received;
        } else {
          shares.send_to_worker(me, graph.owner_of(vertex), {vertex, received});
        }
      });
    });
  }
  return ranks;
}

}  // namespace graphs
