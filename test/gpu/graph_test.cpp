// The dense steps of edge_map, as kernels.
#include "support/devices.hpp"
#include "support/model_graph.hpp"

namespace hmr::test {
namespace {

TEST(GpuGraphs, BottomUpSearchGivesTheLevelsOfTheCpus) {
  expect_same_on_gpus([](const Context& cx) {
    return by_id(
        graph::bfs(graph_of(cx, tangle(1, 200, 3000), {.undirected = true}), sparse_id(5)));
  });
}

TEST(GpuGraphs, PageRankIsTheTextbooks) {
  const std::vector<Edge> edges = tangle(2, 200, 1500);
  const Summary summary = run_job({Devices::kGpu, 2}, [&](const Context& cx) {
    const ById<double> ranks = by_id(graph::pagerank(graph_of(cx, edges, {}), 3));
    for (const auto& [id, rank] : ModelGraph(edges, {}).pagerank(3)) {
      EXPECT_NEAR(ranks.at(id), rank, rank * 1e-12);
    }
  });
  EXPECT_GE(summary["gpu_tasks"], 3);
}

TEST(GpuGraphs, MarkedLambdasSeeValuesWeightsAndCaptures) {
  expect_same_on_gpus([](const Context& cx) {
    const Graph graph = graph_of(cx, tangle(3, 200, 4000), {.weighted = true});
    VertexMap<long> values(graph);
    const Frontier most = vertex_map(Frontier::all(graph), [&](VertexRef vertex) {
      values[vertex] = static_cast<long>(vertex.id() % 1000);
      return vertex.id() % 7 != 0;
    });
    const std::vector<long> tolls{5, 70, 300};
    const Frontier changed = edge_map(
        most.backward().lighter_than(12), values, values,
        [tolls] HMR_FN(long value, Arc arc) {
          return value + tolls[static_cast<long>(arc.weight) % 3];
        },
        [] HMR_FN(long a, long b) { return a < b ? a : b; },
        [] HMR_FN(long value) { return value > 5; });
    return std::pair(by_id(values), changed.size());
  });
}

}  // namespace
}  // namespace hmr::test
