// The library's algorithms and the samples' against the textbook's.
#include <gmock/gmock.h>

#include <cfloat>

#include "graph/mis.hpp"
#include "support/model_graph.hpp"

namespace hmr::test {
namespace {

using GraphCheck = std::function<void(const Graph&, const std::vector<Edge>&)>;

// A dense graph, one that falls apart, and two with long ways through them. Each has the id 0.
void on_graphs(GraphOptions options, const GraphCheck& check) {
  const std::vector<std::vector<Edge>> all{tangle(3, 300, 6000), tangle(4, 400, 250), path(12),
                                           grid(14)};
  const auto check_all = [&](const Context& cx) {
    for (const std::vector<Edge>& edges : all) check(graph_of(cx, edges, options), edges);
  };
  on_clusters({.tuning = kCramped}, check_all);
  if (!is_mpi_job()) on_cluster_of(2, {.tuning = kWide}, check_all);
}

ById<double> levels_from(const Graph& graph, std::uint64_t source) {
  ById<double> levels;
  for (const auto& [id, level] : by_id(graph::bfs(graph, source))) {
    levels[id] = level == INT64_MAX ? kInfinity : static_cast<double>(level);
  }
  return levels;
}

TEST(Algorithms, BreadthFirstSearch) {
  for (const bool undirected : {false, true}) {
    on_graphs({.undirected = undirected}, [](const Graph& graph, const std::vector<Edge>& edges) {
      const ModelGraph model(edges, graph.options());
      for (const std::uint64_t source : {std::uint64_t{0}, edges[4].from}) {
        EXPECT_EQ(levels_from(graph, source), model.distances_from(source));
      }
    });
  }
}

TEST(Algorithms, ShortestPaths) {
  for (const bool undirected : {false, true}) {
    on_graphs({undirected, true}, [](const Graph& graph, const std::vector<Edge>& edges) {
      const ModelGraph model(edges, graph.options());
      EXPECT_EQ(by_id(graph::sssp(graph, 0)), model.distances_from(0));

      // The parents lead to the source, by arcs that add up to the distance.
      const std::uint64_t source = edges[4].from;
      const VertexMap<graph::PathEnd> paths = graph::shortest_paths(graph, source);
      VertexReplica<std::uint64_t> ids(graph);
      ids.assign([](const GraphPart& part, Vertex vertex) { return part.id(vertex); });
      VertexMap<std::pair<double, std::uint64_t>> named(graph);
      vertex_map(Frontier::all(graph), [&](VertexRef vertex) {
        const auto [distance, parent] = paths[vertex];
        named[vertex] = {distance, parent == kNoVertex ? source : ids[parent]};
      });
      const auto tree = by_id(named);
      for (const auto& [id, distance] : model.distances_from(source)) {
        EXPECT_EQ(tree.at(id).first, distance);
        if (distance == kInfinity || id == source) continue;
        const std::uint64_t parent = tree.at(id).second;
        EXPECT_EQ(tree.at(parent).first + model.out.at(parent).at(id), distance);
        std::uint64_t ancestor = id;
        for (std::size_t step = 0; step < tree.size() && ancestor != source; ++step) {
          ancestor = tree.at(ancestor).second;
        }
        EXPECT_EQ(ancestor, source);
      }
    });
  }
}

TEST(Algorithms, ShortestPathsWithWeightsOfEverySize) {
  const std::vector<Edge> edges{{0, 1, 0},       {1, 2, 5e-324}, {2, 3, 1e-300},    {3, 4, 1e300},
                                {4, 5, 1e-300},  {0, 6, 1},      {6, 7, kInfinity}, {4, 8, 1.7e308},
                                {0, 9, DBL_MAX}, {9, 10, 0}};
  on_clusters({}, [&](const Context& cx) {
    const Graph graph = graph_of(cx, edges, {.weighted = true});
    EXPECT_EQ(by_id(graph::sssp(graph, 0)), ModelGraph(edges, graph.options()).distances_from(0));
  });
}

// These are large enough that the threads of one rank share their steps.
TEST(InProcessAlgorithms, AgreeWithTheTextbookOnManyThreads) {
  for (const std::vector<Edge>& edges : {tangle(6, 20'000, 60'000), grid(150)}) {
    const ModelGraph weighted(edges, {true, true});
    const ModelGraph plain(edges, {.undirected = true});
    on_cluster_of(1, {{.threads = 5}}, [&](const Context& cx) {
      const Graph graph = graph_of(cx, edges, {true, true});
      EXPECT_EQ(by_id(graph::sssp(graph, 0)), weighted.distances_from(0));
      EXPECT_EQ(levels_from(graph, 0), plain.distances_from(0));
      EXPECT_EQ(by_id(graph::components(graph)), plain.components());
    });
  }
}

TEST(Algorithms, RefuseWhatTheyCannotMean) {
  on_clusters({}, [](const Context& cx) {
    const Graph graph = graph_of(cx, {{1, 2}}, {});
    using testing::HasSubstr;
    EXPECT_THAT(
        error_of([&] { graph::bfs(graph, 3); }),
        testing::ContainsRegex("algorithms_test.cpp:[0-9]+.: the id 3 is not in the graph"));
    EXPECT_THAT(error_of([&] { graph::sssp(graph, 3); }), HasSubstr("the id 3 is not"));
    EXPECT_THAT(error_of([&] { graph::pagerank(graph, -1); }), HasSubstr("cannot be negative"));
    EXPECT_THAT(error_of([&] { graph::triangle_count(graph); }), HasSubstr(".undirected = true"));
  });
}

TEST(Algorithms, AcceptAnEmptyGraph) {
  on_clusters({}, [](const Context& cx) {
    const Graph graph = graph_of(cx, {}, {.undirected = true});
    EXPECT_EQ(graph::triangle_count(graph), 0);
    EXPECT_EQ(by_id(graph::pagerank(graph, 2)).size() + by_id(graph::components(graph)).size() +
                  by_id(graph::clustering(graph)).size() +
                  by_id(graph::label_propagation(graph, 2)).size(),
              0);
  });
}

TEST(Algorithms, LabelPropagation) {
  for (const bool undirected : {false, true}) {
    on_graphs({.undirected = undirected}, [](const Graph& graph, const std::vector<Edge>& edges) {
      EXPECT_EQ(by_id(graph::label_propagation(graph, 2)),
                ModelGraph(edges, graph.options()).labels(2));
    });
  }
}

TEST(Algorithms, ClusteringAndTriangles) {
  for (const bool undirected : {false, true}) {
    on_graphs({undirected, true}, [&](const Graph& graph, const std::vector<Edge>& edges) {
      ById<double> expected;
      double corners = 0;
      for (const auto& [id, counts] : ModelGraph(edges, graph.options()).neighbourhoods()) {
        const auto [neighbours, arcs] = counts;
        expected[id] = neighbours < 2 ? 0 : arcs / (neighbours * (neighbours - 1));
        corners += arcs / 2;
      }
      EXPECT_EQ(by_id(graph::clustering(graph)), expected);
      if (undirected) {
        EXPECT_EQ(3 * graph::triangle_count(graph), corners);
      }
    });
  }
}

TEST(Algorithms, TrianglesOfAStrip) {
  std::vector<Edge> strip;
  for (std::uint64_t i = 0; i < 500; ++i) {
    strip.insert(strip.end(), {{sparse_id(i), sparse_id(i + 1)}, {sparse_id(i), sparse_id(i + 2)}});
  }
  on_clusters({}, [&](const Context& cx) {
    EXPECT_EQ(graph::triangle_count(graph_of(cx, strip, {.undirected = true})), 499);
  });
}

TEST(Algorithms, PageRank) {
  for (const bool undirected : {false, true}) {
    on_graphs({.undirected = undirected}, [](const Graph& graph, const std::vector<Edge>& edges) {
      const ById<double> ranks = by_id(graph::pagerank(graph, 3));
      for (const auto [id, rank] : ModelGraph(edges, graph.options()).pagerank(3)) {
        EXPECT_NEAR(ranks.at(id), rank, rank * 1e-12);
      }
    });
  }
}

TEST(Algorithms, Components) {
  for (const bool undirected : {false, true}) {
    on_graphs({.undirected = undirected}, [](const Graph& graph, const std::vector<Edge>& edges) {
      EXPECT_EQ(by_id(graph::components(graph)),
                ModelGraph(edges, {.undirected = true}).components());
    });
  }
  // Its trees cross the ranks again and again.
  on_clusters({.tuning = kCramped}, [](const Context& cx) {
    for (const auto& [id, name] : by_id(graph::components(graph_of(cx, path(3000), {})))) {
      EXPECT_EQ(name, 0);
    }
  });
}

TEST(Algorithms, AMaximalIndependentSet) {
  on_graphs({.undirected = true}, [](const Graph& graph, const std::vector<Edge>& edges) {
    const VertexMap<bool> members = graphs::independent_set(graph);
    graphs::verify_independent_set(graph, members);
    const ById<bool> is_member = by_id(members);
    for (const auto& [id, arcs] : ModelGraph(edges, graph.options()).out) {
      EXPECT_NE(is_member.at(id),
                std::ranges::any_of(arcs, [&](auto arc) { return is_member.at(arc.first); }));
    }
  });
}

TEST(Algorithms, TheVerifierRefusesOtherSets) {
  on_clusters({}, [](const Context& cx) {
    const Graph graph = graph_of(cx, {{1, 2}, {2, 3}, {3, 4}}, {.undirected = true});
    const auto verdict_on = [&](const std::set<std::uint64_t>& ids) {
      VertexMap<bool> members(graph);
      cx.epoch([&](Worker& me) {
        const GraphPart part = graph.part(me);
        for (const Vertex vertex : part) members[vertex] = ids.contains(part.id(vertex));
      });
      return error_of([&] { graphs::verify_independent_set(graph, members); });
    };
    EXPECT_EQ(verdict_on({1, 4}), "no error");
    EXPECT_EQ(verdict_on({2}), "vertex 4 could be added to the set");
    EXPECT_THAT(verdict_on({1, 2, 4}), testing::EndsWith("and so is a neighbour of it"));
  });
}

}  // namespace
}  // namespace hmr::test
