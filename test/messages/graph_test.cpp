#include <gmock/gmock.h>

#include <cmath>
#include <tuple>

#include "support/model_graph.hpp"

namespace hmr::test {
namespace {

using ArcList = std::multiset<std::tuple<std::uint64_t, std::uint64_t, double>>;

ArcList arcs_of(const ModelGraph& model) {
  ArcList all;
  for (const auto& [from, arcs] : model.out) {
    for (const auto [to, weight] : arcs) all.emplace(from, to, weight);
  }
  return all;
}

// As the rows of all workers have them.
ArcList arcs_of(const Graph& graph, bool inward) {
  VertexReplica<std::uint64_t> ids(graph);
  ids.assign([](const GraphPart& part, Vertex vertex) { return part.id(vertex); });
  PerWorker<ArcList> found(graph.context());
  graph.context().epoch([&](Worker& me) {
    const GraphPart part = graph.part(me);
    part.for_each_row([&](Vertex vertex) {
      const Arcs arcs = inward ? part.in(vertex) : part.out(vertex);
      for (std::size_t i = 0; i < arcs.size(); ++i) {
        EXPECT_LE(arcs.weight(i == 0 ? 0 : i - 1), arcs.weight(i));
        found[me].emplace(ids[inward ? arcs[i] : vertex], ids[inward ? vertex : arcs[i]],
                          arcs.weight(i));
      }
    });
  });
  ArcList mine;
  for (ArcList& each : found) mine.merge(each);
  ArcList all;
  for (ArcList& each : graph.context().all_gather(mine)) all.merge(each);
  return all;
}

TEST(Graph, HasTheArcsOfItsEdges) {
  const std::vector<Edge> edges = tangle(1, 200, 700);
  on_mail_clusters([&](const Context& cx) {
    for (const GraphOptions options : {GraphOptions{false, true}, GraphOptions{true, false}}) {
      const ModelGraph model(edges, options);
      const Graph graph = graph_of(cx, edges, options);
      EXPECT_EQ(graph.vertex_count(), model.out.size());
      EXPECT_EQ(graph.arc_count(), arcs_of(model).size());
      EXPECT_EQ(arcs_of(graph, false), arcs_of(model));
      EXPECT_EQ(arcs_of(graph, true), arcs_of(model));
      cx.epoch([&](Worker& me) {
        const GraphPart part = graph.part(me);
        for (const Vertex vertex : part) {
          EXPECT_EQ(part.out_degree(vertex), model.out.at(part.id(vertex)).size());
          EXPECT_EQ(part.find(part.id(vertex)), vertex);
          EXPECT_EQ(graph.owner_of(vertex), me.id());
          EXPECT_EQ(graph.owner_of_id(part.id(vertex)), me.id());
        }
      });
    }
  });
}

TEST(Graph, KeepsVerticesWithoutArcs) {
  on_clusters({}, [](const Context& cx) {
    const Graph empty = graph_of(cx, {}, {});
    EXPECT_EQ(empty.vertex_count(), 0);
    EXPECT_EQ(empty.find(0), std::nullopt);

    const Graph graph(cx, cx.from_local(std::vector<Edge>{{1, 2}, {7, 7}}),
                      cx.from_local(std::vector<std::uint64_t>{2, 5}));
    EXPECT_EQ(by_id(VertexMap<int>(graph, 9)), (ById<int>{{1, 9}, {2, 9}, {5, 9}, {7, 9}}));
    EXPECT_EQ(graph.arc_count(), 1);
    EXPECT_NE(graph.find(5), std::nullopt);
    EXPECT_EQ(graph.find(6), std::nullopt);
  });
}

TEST(Graph, SharesAHubsArcsAmongAllWorkers) {
  constexpr std::size_t kLeaves = 7000;
  std::vector<Edge> star;
  for (std::uint64_t leaf = 1; leaf <= kLeaves; ++leaf) star.push_back({0, leaf});
  on_clusters({}, [&](const Context& cx) {
    const Graph graph = graph_of(cx, star, {});
    const Vertex hub = graph.find(0).value_or(kNoVertex);
    EXPECT_TRUE(graph.is_hub(hub));
    PerWorker<std::size_t> visited(cx);
    const ArcVisitor<int> visitor(graph, [&](Worker& me, Vertex vertex, int times) {
      visited[me] += graph.part(me).out(vertex).size() * times;
    });
    cx.epoch([&](Worker& me) {
      if (graph.owner_of(hub) == me.id()) visitor.visit(me, hub, 1);
    });
    EXPECT_EQ(sum_of(cx, visited), kLeaves);
    EXPECT_THAT(error_of([&] { cx.epoch([&](Worker& me) { visitor.visit(me, hub, 0); }); }),
                testing::HasSubstr("belongs to another worker"));
    for (const std::size_t mine : visited) EXPECT_LT(mine, kLeaves * 5 / 4 / cx.workers());
  });
}

TEST(Graph, RefusesAHubsArcsOutsideAVisitByAllWorkers) {
  std::vector<Edge> edges;
  for (std::uint64_t leaf = 2; leaf < 1002; ++leaf)
    edges.insert(edges.end(), {{0, leaf}, {1, leaf}});
  on_clusters({}, [&](const Context& cx) {
    const Graph graph = graph_of(cx, edges, {.undirected = true});
    for (const auto side : {&GraphPart::out, &GraphPart::in}) {
      PerWorker<std::size_t> arcs(cx);
      const auto count = [&](Worker& me, Vertex vertex) {
        arcs[me] += (graph.part(me).*side)(vertex).size();
      };
      cx.epoch([&](Worker& me) {
        graph.part(me).for_each_row([&](Vertex vertex) { count(me, vertex); });
      });
      EXPECT_EQ(sum_of(cx, arcs), 4000);
      EXPECT_THAT(error_of([&] {
                    cx.epoch([&](Worker& me) {
                      for (const Vertex vertex : graph.part(me)) count(me, vertex);
                    });
                  }),
                  testing::HasSubstr("in an hmr::ArcVisitor or in for_each_row"));
    }
  });
}

TEST(Graph, RefusesAnotherWorkersVertex) {
  on_clusters({}, [](const Context& cx) {
    const Graph graph = graph_of(cx, path(400), {});
    const VertexMap<int> colour(graph, 9);
    const std::vector<std::function<std::uint64_t(const GraphPart&, Vertex)>> uses{
        [&](const GraphPart&, Vertex to) { return colour[to]; }, &GraphPart::id,
        &GraphPart::out_degree,
        [](const GraphPart& part, Vertex to) { return part.out(to).size(); }};
    for (const auto& use : uses) {
      EXPECT_THAT(error_of([&] {
                    cx.epoch([&](Worker& me) {
                      const GraphPart part = graph.part(me);
                      for (const Vertex from : part) {
                        for (const Vertex to : part.out(from)) use(part, to);
                      }
                    });
                  }),
                  testing::HasSubstr("belongs to another worker"));
    }
    // Between epochs, a rank may use the entries of all its workers.
    for (std::uint64_t number = 0; number < 10; ++number) {
      const Vertex vertex = graph.find(sparse_id(number)).value_or(kNoVertex);
      const bool is_here =
          graph.owner_of(vertex) - cx.first_worker_of(cx.rank()) < cx.workers_of(cx.rank());
      EXPECT_THAT(error_of([&] { EXPECT_EQ(colour[vertex], 9); }),
                  testing::HasSubstr(is_here ? "no error" : "belongs to another worker"));
    }
    EXPECT_THAT(error_of([&] { EXPECT_EQ(colour[kNoVertex], 9); }),
                testing::HasSubstr("is no hmr::Vertex"));
  });
}

TEST(Graph, ACopyOfAVertexMapHasValuesOfItsOwn) {
  on_clusters({}, [](const Context& cx) {
    const VertexMap<int> first(graph_of(cx, {{1, 2}}, {}), 9);
    VertexMap<int> second = first;
    cx.epoch([&](Worker& me) { second.of(me).fill(4); });
    EXPECT_EQ(by_id(first), (ById<int>{{1, 9}, {2, 9}}));
    EXPECT_EQ(by_id(second), (ById<int>{{1, 4}, {2, 4}}));
    second = first;
    EXPECT_EQ(by_id(second), by_id(first));
  });
}

TEST(Graph, GivesEveryRankAllBitsOfABitmap) {
  on_clusters({}, [](const Context& cx) {
    const Graph graph = graph_of(cx, tangle(2, 1000, 2000), {});
    VertexReplica<std::uint64_t> ids(graph);
    VertexBitmap is_odd(graph);
    ids.assign([](const GraphPart& part, Vertex vertex) { return part.id(vertex); });
    is_odd.assign([](const GraphPart& part, Vertex vertex) { return part.id(vertex) % 2 == 1; });
    cx.epoch([&](Worker& me) {
      graph.part(me).for_each_row([&](Vertex vertex) {
        for (const Vertex end : graph.part(me).out(vertex))
          EXPECT_EQ(is_odd[end], ids[end] % 2 == 1);
      });
    });
  });
}

TEST(Graph, GivesEachWorkerARangeOfIdsWithItsShareOfTheArcs) {
  on_clusters({}, [](const Context& cx) {
    const Graph graph = graph_of(cx, grid(100), {.undirected = true});
    PerWorker<std::uint64_t> cut(cx);
    cx.epoch([&](Worker& me) {
      const GraphPart part = graph.part(me);
      double arcs = 0;
      for (const Vertex vertex : part) {
        arcs += static_cast<double>(part.out_degree(vertex));
        cut[me] +=
            std::ranges::count_if(part.out(vertex), [&](Vertex end) { return !part.owns(end); });
      }
      EXPECT_NEAR(arcs * static_cast<double>(cx.workers()) / static_cast<double>(graph.arc_count()),
                  1, 0.1);
    });
    EXPECT_LE(sum_of(cx, cut), 2 * 101 * cx.workers());
  });
}

// The weights are few, or spread over all magnitudes, and most edges are given several times.
TEST(Graph, SortsLongRowsAndDropsTheirParallelArcs) {
  Random random(5);
  std::vector<Edge> edges;
  for (int i = 0; i < 30'000; ++i) {
    const std::uint64_t from = random.below(60);
    const auto draw = static_cast<int>(random.below(2000));
    const double weights[]{static_cast<double>(draw % 3), std::ldexp(1, draw - 1000), draw / 7.0,
                           draw % 9 == 0 ? kInfinity : draw};
    edges.push_back({from, random.below(300), weights[from % 4]});
  }
  for (const detail::Tuning& tuning : {kCramped, kWide}) {
    on_clusters({.tuning = tuning}, [&](const Context& cx) {
      for (const bool weighted : {false, true}) {
        const Graph graph = graph_of(cx, edges, {.weighted = weighted});
        EXPECT_EQ(arcs_of(graph, false), arcs_of(ModelGraph(edges, graph.options())));
      }
    });
  }
}

TEST(Graph, AssignsValuesById) {
  on_clusters({}, [](const Context& cx) {
    using Entries = std::vector<std::pair<std::uint64_t, std::string>>;
    VertexMap<std::string> names(graph_of(cx, {{9, 2}, {2, 5}}, {}), "none");
    names.assign(cx.parallelize(Entries{{9, "nine"}, {2, "two"}}));
    EXPECT_EQ(to_vector(names.to_dataset().collect()),
              (Entries{{2, "two"}, {5, "none"}, {9, "nine"}}));
    EXPECT_THAT(error_of([&] { names.assign(cx.parallelize(Entries{{3, ""}})); }),
                testing::HasSubstr("the id 3 is not in the graph"));
    EXPECT_THAT(error_of([&] { names.assign(cx.parallelize(Entries{{5, "a"}, {5, "b"}})); }),
                testing::HasSubstr("the id 5 comes more than once"));
  });
}

TEST(InProcessGraph, MustFitInTheBudgetThoughItsInputNeedNot) {
  on_cluster_of(2, {{.threads = 1, .memory = 24 << 20}}, [](const Context& cx) {
    const auto build = [&](long edges, std::uint64_t vertices) {
      return Graph(cx, cx.range(0, edges).map([=](long i) {
        hmr::Random random(1, i);
        const std::uint64_t from = random() % vertices;
        return Edge{from, random() % vertices};
      }));
    };
    EXPECT_THAT(
        error_of([&] { build(1'000'000, UINT64_MAX); }),
        testing::ContainsRegex("a graph must fit in memory, but rank . needs .* HMR_MEMORY"));
    const Graph graph = build(2'400'000, 50'000);  // 29 MB of edges for each rank
    EXPECT_EQ(graph.vertex_count(), 50'000);
    EXPECT_THAT(error_of([&] { VertexReplica<std::array<double, 64>>{graph}; }),
                testing::HasSubstr("for a VertexReplica"));
  });
}

TEST(Graph, RefusesAWeightThatNoSearchCouldUse) {
  on_clusters({}, [](const Context& cx) {
    for (const double weight : {-1.0, std::nan("")}) {
      const std::vector<Edge> edges{{1, 2, 3}, {4, 5, weight}};
      EXPECT_THAT(error_of([&] { graph_of(cx, edges, {.weighted = true}); }),
                  testing::HasSubstr("from 4 to 5"));
      EXPECT_EQ(graph_of(cx, edges, {}).arc_count(), 2);
    }
  });
}

}  // namespace
}  // namespace hmr::test
