// The Graph500 benchmark: builds a Kronecker graph, searches it from many roots, validates each
// tree, and reports the edges traversed per second.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

#include "graph/kronecker.hpp"
#include "graph/report.hpp"
#include "graph/validate.hpp"

namespace {

using graphs::Id;
using Search = graphs::Validator::Search;

// Times the whole job. It starts once all ranks have arrived, and reports the slowest rank's time.
class Stopwatch {
 public:
  explicit Stopwatch(const hmr::Context& cx) : cx_(cx), start_(now()) { lap(); }

  double lap() {
    const double seconds =
        cx_.all_reduce(now() - start_, [](double a, double b) { return std::max(a, b); });
    start_ = now();
    return seconds;
  }

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  const hmr::Context& cx_;
  double start_;
};

// Picks random roots among the vertices that have an edge to another vertex.
std::vector<Id> choose_roots(const hmr::Graph& graph, std::uint64_t seed, std::size_t count) {
  using Ids = std::vector<Id>;
  const auto keep_first = [&](Ids ids) {
    const auto kept = static_cast<std::ptrdiff_t>(std::min(count, ids.size()));
    std::ranges::partial_sort(ids, ids.begin() + kept, {},
                              [&](Id id) { return hmr::Random(seed + 1, id)(); });
    ids.resize(kept);
    return ids;
  };
  const auto candidates = [&](hmr::Worker& me) {
    const hmr::GraphPart part = graph.part(me);
    Ids ids;
    for (const hmr::Vertex vertex : part) {
      if (part.out_degree(vertex) != 0) ids.push_back(part.id(vertex));
    }
    return keep_first(std::move(ids));
  };
  return graphs::total_of(graph.context(), candidates, [&](Ids some, const Ids& more) {
    some.insert(some.end(), more.begin(), more.end());
    return keep_first(std::move(some));
  });
}

using Claims = hmr::PerWorker<std::vector<graphs::Claim>>;

void search_breadth_first(const hmr::Graph& graph, Id root, Claims& claims) {
  hmr::VertexMap<hmr::Vertex> parents(graph, hmr::kNoVertex);
  hmr::VertexMap<std::uint32_t> levels(graph);
  hmr::Frontier frontier = hmr::Frontier::of(graph, root);
  vertex_map(frontier, [&](hmr::VertexRef vertex) { parents[vertex] = vertex.vertex(); });
  for (std::uint32_t level = 1; !frontier.empty(); ++level) {
    frontier = edge_map(
        frontier, parents, [](hmr::Arc arc) { return arc.from; }, hmr::minimum,
        [](hmr::Vertex parent) { return parent == hmr::kNoVertex; });
    vertex_map(frontier, [&](hmr::VertexRef vertex) { levels[vertex] = level; });
  }
  const auto path_of = [&](hmr::Vertex vertex) {
    return hmr::graph::PathEnd{static_cast<double>(levels[vertex]), parents[vertex]};
  };
  graphs::collect_claims(graph, path_of, claims);
}

void search_shortest_paths(const hmr::Graph& graph, Id root, Claims& claims) {
  const hmr::VertexMap<hmr::graph::PathEnd> paths = hmr::graph::shortest_paths(graph, root);
  graphs::collect_claims(graph, [&](hmr::Vertex vertex) { return paths[vertex]; }, claims);
}

// The time of a search includes finding its root, and converting its tree to ids.
graphs::SearchFigures measure(const hmr::Graph& graph, const std::vector<Id>& roots,
                              graphs::Validator& validator, Search search) {
  graphs::SearchFigures figures;
  Claims claims(graph.context());
  for (const Id root : roots) {
    Stopwatch watch(graph.context());
    (search == Search::kBreadthFirst ? search_breadth_first : search_shortest_paths)(graph, root,
                                                                                     claims);
    figures.seconds.push_back(watch.lap());
    figures.edges.push_back(static_cast<double>(validator.validate(search, root, claims)));
    figures.seconds_to_validate.push_back(watch.lap());
  }
  return figures;
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  graphs::Kronecker kronecker{.scale = 0, .seed = 1};
  int edge_factor = 16;
  int root_count = 64;
  std::string output = "-";
  hmr::CommandLine("Runs the Graph500 benchmark, for breadth-first search and shortest paths.")
      .required("--scale", kronecker.scale, "The graph has 2^scale vertices")
      .option("--roots", root_count, "How many searches of each kind to run (default: 64)")
      .option("--edge-factor", edge_factor, "Edges for each vertex (default: 16)")
      .option("--seed", kronecker.seed, "Chooses the graph and the roots")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);
  if (kronecker.scale < 1 || kronecker.scale > 42) throw hmr::Error("--scale must be from 1 to 42");
  if (root_count < 1) throw hmr::Error("--roots must be at least 1");
  if (edge_factor < 1 || edge_factor > 1 << 20)
    throw hmr::Error("--edge-factor must be from 1 to 2^20");

  Stopwatch watch(cx);
  hmr::Dataset<hmr::Edge> edges = kronecker.edges(cx, edge_factor);
  const auto edge_count = static_cast<double>(edges.count());
  const double generation_time = watch.lap();
  const hmr::Graph graph(cx, edges, {.undirected = true, .weighted = true});

  const double construction_time = watch.lap();

  graphs::Validator validator(cx, std::exchange(edges, {}), kronecker.vertices());
  const std::vector<Id> roots = choose_roots(graph, kronecker.seed, root_count);
  if (roots.empty())
    throw hmr::Error("the graph has only loops, so there is no root to search from");

  graphs::Report report;
  report.add("SCALE", kronecker.scale);
  report.add("edgefactor", edge_factor);
  report.add("NBFS", static_cast<double>(roots.size()));
  report.add("graph_generation", generation_time);
  report.add("num_mpi_processes", cx.size());
  report.add("construction_time", construction_time);
  report.add("bytes_per_edge", static_cast<double>(graph.bytes()) / edge_count);
  report.add_searches("bfs  ", measure(graph, roots, validator, Search::kBreadthFirst));
  report.add_searches("sssp ", measure(graph, roots, validator, Search::kShortestPaths));
  cx.from_local(cx.is_root() ? report.lines() : std::vector<std::string>()).write_lines(output);
}
