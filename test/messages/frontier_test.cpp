#include <gmock/gmock.h>

#include <climits>
#include <cmath>

#include "support/model_graph.hpp"

namespace hmr::test {
namespace {

using testing::HasSubstr;
using Ids = std::set<std::uint64_t>;

Ids ids_in(const Frontier& frontier) {
  const auto ids = frontier.to_dataset().collect();
  EXPECT_EQ(ids.size(), frontier.size());
  EXPECT_TRUE(std::ranges::is_sorted(ids));
  return {ids.begin(), ids.end()};
}

bool is_picked(std::uint64_t id, std::uint64_t one_in) {
  return hmr::Random(9, id)() % one_in == 0;
}

Frontier pick(const Graph& graph, std::uint64_t one_in) {
  return vertex_map(Frontier::all(graph), [&](VertexRef v) { return is_picked(v.id(), one_in); });
}

// Unlike a number, only its owner may change it.
struct Tally {
  long sum = 0;
  long count = 0;

  bool operator==(const Tally&) const = default;
};

long start_of(std::uint64_t id) { return static_cast<long>(id % 11); }

// What a loop over the arcs makes of the start values, if each adds its source's times its weight.
struct Pushed {
  ById<long> sums;
  ById<long> counts;
  Ids changed;

  Pushed(const ModelGraph& model, std::uint64_t one_in, bool backward, double limit) {
    for (const auto& [id, arcs] : model.out) sums[id] = start_of(id), counts[id] = 0;
    for (const auto& [near, arcs] : model.out) {
      for (const auto& [far, weight] : arcs) {
        const auto [from, to] = backward ? std::pair(far, near) : std::pair(near, far);
        if (!is_picked(from, one_in) || weight >= limit) continue;
        sums[to] += start_of(from) * static_cast<long>(weight);
        ++counts[to];
        if (sums[to] != start_of(to)) changed.insert(to);
      }
    }
  }
};

// The frontiers go from all vertices, which pull, to a few, which push.
TEST(Frontiers, EdgeMapIsALoopOverTheArcsWhicheverWayItRuns) {
  const std::vector<Edge> edges = tangle(7, 900, 12'000);
  const ModelGraph model(edges, {.weighted = true});

  const auto check = [&](const Context& cx) {
    const Graph graph = graph_of(cx, edges, {.weighted = true});
    for (const std::uint64_t one_in : {1, 2, 9, 200}) {
      for (const bool backward : {false, true}) {
        const double limit = backward ? 9 : kInfinity;
        auto [sums, counts, changed] = Pushed(model, one_in, backward, limit);
        const Frontier frontier = pick(graph, one_in);
        const FrontierArcs arcs = backward ? frontier.backward().lighter_than(limit) : frontier;
        VertexMap<long> values(graph);
        vertex_map(Frontier::all(graph), [&](VertexRef v) { values[v] = start_of(v.id()); });
        VertexMap<Tally> tallies(graph);
        const auto product = [](long value, Arc arc) {
          return value * static_cast<long>(arc.weight);
        };
        edge_map(
            arcs, values, tallies,
            [&](long value, Arc arc) { return Tally{product(value, arc), 1}; },
            [](Tally a, Tally b) { return Tally{a.sum + b.sum, a.count + b.count}; });
        for (const auto& [id, tally] : by_id(tallies)) {
          EXPECT_EQ(tally, (Tally{sums[id] - start_of(id), counts[id]}));
        }
        EXPECT_EQ(ids_in(edge_map(arcs, values, values, product, plus)), changed);
        EXPECT_EQ(by_id(values), sums);
      }
    }
  };
  on_mail_clusters(check);
  if (!is_mpi_job()) on_cluster_of(1, {{.threads = 5}, kWide}, check);
}

// A sum of messages is no value of a vertex, and a NaN that gets no message has not changed.
TEST(Frontiers, ADenseStepAsksOnlyWhetherValuesAreOpen) {
  std::vector<Edge> edges{{0, 1}};
  for (std::uint64_t leaf = 2; leaf < 2002; ++leaf) edges.push_back({leaf, 0});
  on_clusters({}, [&](const Context& cx) {
    const Graph graph = graph_of(cx, edges, {});
    const Frontier all = Frontier::all(graph);
    VertexMap<int> degrees(graph, 3000);
    edge_map(all, degrees, [](Arc) { return -1; }, plus, [](int degree) { return degree > 5; });
    EXPECT_EQ(by_id(degrees).at(0), 1000);
    VertexMap<double> marks(graph, std::nan(""));
    EXPECT_EQ(ids_in(edge_map(all, marks, [](Arc) { return 1.0; }, minimum)), (Ids{0, 1}));
  });
}

TEST(Frontiers, AreFilteredUnitedAndReduced) {
  const std::vector<Edge> edges = tangle(8, 9000, 9000);
  const ModelGraph model(edges, {});
  on_clusters({}, [&](const Context& cx) {
    const Graph graph = graph_of(cx, edges, {});
    for (const auto& [a, b] : {std::pair(2, 3), {2, 500}, {300, 500}}) {
      Ids expected;
      std::uint64_t arcs = 0;
      for (const auto& [id, out] : model.out) {
        if (!is_picked(id, a) && !is_picked(id, b)) continue;
        expected.insert(id);
        arcs += out.size();
      }
      const Frontier both = pick(graph, a).united_with(pick(graph, b));
      EXPECT_EQ(ids_in(both), expected);
      EXPECT_EQ(vertex_reduce(
                    both, std::uint64_t{0}, [](VertexRef v) { return v.out_degree(); }, plus),
                arcs);
      Frontier copy(graph);
      copy.assign(both.to_dataset().union_with(both.to_dataset()));
      EXPECT_EQ(ids_in(copy), expected);
    }
  });
}

TEST(Frontiers, PropagationStopsAtValuesThatAreNotDue) {
  on_mail_clusters([](const Context& cx) {
    const Graph graph = graph_of(cx, path(100), {});
    VertexMap<int> hops(graph, 999);
    const Frontier source = Frontier::of(graph, 0);
    vertex_map(source, [&](VertexRef v) { hops[v] = 0; });
    const auto [reached, sends] = propagate(
        source, hops, [](int from) { return from + 1; }, minimum,
        [](int value) { return value < 40; });
    EXPECT_EQ(reached.size(), 41);
    EXPECT_EQ(sends, 40);
    const ById<int> values = by_id(hops);
    for (int i = 0; i <= 100; ++i) EXPECT_EQ(values.at(sparse_id(i)), i <= 40 ? i : 999);
  });
}

TEST(Frontiers, AFailedStepIsAnErrorOnAllRanksAndSpoilsNoLaterOne) {
  on_clusters({}, [](const Context& cx) {
    const Graph graph = graph_of(cx, {{1, 2}, {1, 3}, {1, 4}}, {});
    const Frontier source = Frontier::of(graph, 1);
    const Vertex last = graph.find(4).value_or(kNoVertex);
    VertexMap<int> first(graph);
    const auto failing = [&](Arc arc) { return arc.to == last ? throw Error("no message") : 1; };
    EXPECT_THAT(error_of([&] { edge_map(source, first, failing, plus); }), HasSubstr("no message"));
    VertexMap<int> second(graph);
    EXPECT_EQ(ids_in(edge_map(source, second, [](Arc) { return 1; }, plus)), (Ids{2, 3, 4}));

    EXPECT_THAT(
        error_of([&] { vertex_map(source, [&](VertexRef) { return pick(graph, 2).empty(); }); }),
        HasSubstr("only the thread that made the Context"));
    const auto overflow = [&] {
      return vertex_reduce(
          pick(graph, 1), 0, [](VertexRef v) { return v.id() < 3 ? INT_MAX : 0; }, plus);
    };
    EXPECT_THAT(error_of(overflow), HasSubstr("overflow"));
    VertexMap<int> foreign(graph_of(cx, {{1, 2}}, {}));
    EXPECT_THAT(error_of([&] { edge_map(source, foreign, failing, plus); }),
                HasSubstr("another Graph"));
    EXPECT_THAT(error_of([&] { vertex_map(source, [&](VertexRef v) { foreign[v] = 1; }); }),
                HasSubstr("another Graph"));
  });
}

}  // namespace
}  // namespace hmr::test
