// The algorithms of LDBC Graphalytics, and a count of triangles. Each is an action.
//
// Those whose dense steps can run on a GPU are templates, so that hmrc makes their kernels in the
// program that calls them. The others are compiled into the library.
#pragma once

#include <cstdint>
#include <type_traits>

#include <hmr/graph/edge_map.hpp>

namespace hmr::graph {

// The level that bfs gives to a vertex that it has not reached.
inline constexpr std::int64_t kUnreached = INT64_MAX;

// The last step on a shortest path to a vertex. The source is its own parent.
struct PathEnd {
  double distance = __builtin_inf();
  Vertex parent = kNoVertex;

  bool operator==(const PathEnd&) const = default;
};

}  // namespace hmr::graph

namespace hmr::detail {

void check_iterations(const char* call, int iterations, SourceLine line);

}  // namespace hmr::detail

namespace hmr::graph {

// The number of arcs from the source to each vertex.
template <class Level = std::int64_t>
VertexMap<Level> bfs(const Graph& graph, std::uint64_t source_id,
                     detail::SourceLine line = detail::SourceLine::here()) {
  static_assert(std::is_same_v<Level, std::int64_t>);
  VertexMap<Level> levels(graph, kUnreached);
  Frontier frontier = Frontier::of(graph, source_id, line);
  vertex_map(frontier, [&](VertexRef source) { levels[source] = 0; }, line);
  for (Level level = 1; !frontier.empty(); ++level) {
    frontier = edge_map(frontier, levels, detail::SameMessage<Level>{{}, level}, minimum,
                        detail::IsGreatestLevel(), line);
  }
  return levels;
}

// Each vertex's PageRank after that many iterations, with a damping factor of 0.85.
template <class Rank = double>
VertexMap<Rank> pagerank(const Graph& graph, int iterations,
                         detail::SourceLine line = detail::SourceLine::here()) {
  static_assert(std::is_same_v<Rank, double>);
  constexpr Rank kDamping = 0.85;
  detail::check_iterations("pagerank", iterations, line);
  const Frontier all = Frontier::all(graph);
  const auto count = static_cast<Rank>(graph.vertex_count());
  VertexMap<Rank> received(graph);
  VertexMap<Rank> shares(graph);
  Rank base = 1 / count;  // a vertex's rank is this and its damped receipts
  for (int round = 0; round < iterations; ++round) {
    // A vertex without outgoing arcs spreads its rank over all vertices.
    const auto share_out = [&, base](VertexRef vertex) {
      const Rank rank = base + kDamping * std::exchange(received[vertex], 0);
      const auto degree = static_cast<std::int64_t>(vertex.out_degree());
      shares[vertex] = rank / static_cast<Rank>(std::max<std::int64_t>(degree, 1));
      return degree == 0 ? rank : 0;
    };
    const Rank stranded = vertex_reduce(all, Rank(0), share_out, plus, line);
    edge_map(all, shares, received, detail::Same(), plus, detail::AlwaysOpen(), line);
    base = (1 - kDamping + kDamping * stranded) / count;
  }
  vertex_map(all, [&](VertexRef v) { received[v] = base + kDamping * received[v]; }, line);
  return received;
}

// The length of the shortest path from the source to each vertex, or infinity.
VertexMap<double> sssp(const Graph& graph, std::uint64_t source_id,
                       detail::SourceLine line = detail::SourceLine::here());
// The same, with the tree of those paths.
VertexMap<PathEnd> shortest_paths(const Graph& graph, std::uint64_t source_id,
                                  detail::SourceLine line = detail::SourceLine::here());

// The least id in each vertex's weakly connected component.
VertexMap<std::uint64_t> components(const Graph& graph,
                                    detail::SourceLine line = detail::SourceLine::here());

// Each vertex starts with its id as its label. In each iteration, all take the label that is most
// frequent at the far ends of their arcs, in both directions, and of several such the least.
VertexMap<std::uint64_t> label_propagation(const Graph& graph, int iterations,
                                           detail::SourceLine line = detail::SourceLine::here());

// The arcs among each vertex's neighbours in either direction, as a share of all that could be
// there. It is 0 for a vertex with fewer than two neighbours.
VertexMap<double> clustering(const Graph& graph,
                             detail::SourceLine line = detail::SourceLine::here());

// The graph must be undirected.
std::int64_t triangle_count(const Graph& graph,
                            detail::SourceLine line = detail::SourceLine::here());

}  // namespace hmr::graph
