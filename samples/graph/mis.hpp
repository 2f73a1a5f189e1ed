// A maximal independent set of an undirected graph, after Luby (1986). In each round, a vertex
// joins if it has a higher priority than all its undecided neighbours, which then stay out.
// Priorities are derived from the ids, so the set is the same on any number of workers.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <hmr/hmr.hpp>

#include "totals.hpp"

namespace graphs {

// Whether each vertex has a neighbour in the set.
inline hmr::VertexMap<bool> neighbours_of(const hmr::Graph& graph,
                                          const hmr::VertexMap<bool>& set) {
  hmr::VertexMap<bool> touched(graph);
  const hmr::Mailbox<hmr::Vertex> touches(
      graph.context(), [&](hmr::Worker&, hmr::Vertex vertex) { touched[vertex] = true; });
  const hmr::ArcVisitor<bool> touch(graph, [&](hmr::Worker& me, hmr::Vertex vertex, bool) {
    for (const hmr::Vertex end : graph.part(me).out(vertex)) {
      touches.send_to_worker(me, graph.owner_of(end), end);
    }
  });
  graph.context().epoch([&](hmr::Worker& me) {
    for (const hmr::Vertex vertex : graph.part(me)) {
      if (set[vertex]) touch.visit(me, vertex, true);
    }
  });
  return touched;
}

// Those undecided vertices that outrank all their undecided neighbours.
inline hmr::VertexMap<bool> local_winners(const hmr::Graph& graph,
                                          const hmr::VertexBitmap& undecided) {
  using Challenge = std::pair<hmr::Vertex, std::uint64_t>;
  const auto rank_of = [&](hmr::Worker& me, hmr::Vertex vertex) {
    return hmr::Random(0, graph.part(me).id(vertex))();
  };
  hmr::VertexMap<bool> wins(graph, true);
  const hmr::Mailbox<Challenge> challenges(graph.context(), [&](hmr::Worker& me, Challenge each) {
    if (each.second > rank_of(me, each.first)) wins[each.first] = false;
  });
  const hmr::ArcVisitor<std::uint64_t> challenge(
      graph, [&](hmr::Worker& me, hmr::Vertex vertex, std::uint64_t rank) {
        for (const hmr::Vertex end : graph.part(me).out(vertex)) {
          if (undecided[end]) challenges.send_to_worker(me, graph.owner_of(end), {end, rank});
        }
      });
  graph.context().epoch([&](hmr::Worker& me) {
    for (const hmr::Vertex vertex : graph.part(me)) {
      if (undecided[vertex]) {
        challenge.visit(me, vertex, rank_of(me, vertex));
      } else {
        wins[vertex] = false;
      }
    }
  });
  return wins;
}

inline hmr::VertexMap<bool> independent_set(const hmr::Graph& graph) {
  hmr::VertexMap<bool> members(graph);
  hmr::VertexBitmap undecided(graph);
  undecided.assign([](const hmr::GraphPart&, hmr::Vertex) { return true; });
  for (std::uint64_t left = graph.vertex_count(); left != 0;) {
    const hmr::VertexMap<bool> winners = local_winners(graph, undecided);
    const hmr::VertexMap<bool> losers = neighbours_of(graph, winners);
    undecided.assign([&](const hmr::GraphPart&, hmr::Vertex vertex) {
      return undecided[vertex] && !winners[vertex] && !losers[vertex];
    });
    left = total_of(graph.context(), [&](hmr::Worker& me) {
      std::uint64_t count = 0;
      for (const hmr::Vertex vertex : graph.part(me)) {
        members[vertex] |= winners[vertex];
        count += undecided[vertex] ? 1 : 0;
      }
      return count;
    });
  }
  return members;
}

// Throws unless each vertex is either a member or a member's neighbour, and none is both.
inline void verify_independent_set(const hmr::Graph& graph, const hmr::VertexMap<bool>& members) {
  const hmr::VertexMap<bool> covered = neighbours_of(graph, members);
  graph.context().epoch([&](hmr::Worker& me) {
    const hmr::GraphPart part = graph.part(me);
    for (const hmr::Vertex vertex : part) {
      if (members[vertex] != covered[vertex]) continue;
      throw hmr::Error("vertex " + std::to_string(part.id(vertex)) +
                       (members[vertex] ? " is in the set, and so is a neighbour of it"
                                        : " could be added to the set"));
    }
  });
}

}  // namespace graphs
