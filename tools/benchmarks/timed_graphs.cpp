// Times the graph algorithms on a file of edges, without reading it or building the graph. Prints a
// line of JSON for each run. It also writes the Graph500 graph, or a road-like grid, as such a
// file.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

#include "graph/kronecker.hpp"

namespace {

// Three quarters of the edges of a square grid, with whole weights from 1 to 255.
void write_grid(const hmr::Context& cx, std::uint64_t side, const std::string& path) {
  const auto edges_of = [side](std::int64_t number, auto& emit) {
    const auto vertex = static_cast<std::uint64_t>(number);
    hmr::Random random(1, vertex);
    const auto maybe_emit = [&](std::uint64_t to) {
      if (random.below(4) != 0) emit({vertex, to, static_cast<double>(1 + random.below(255))});
    };
    if (vertex % side != side - 1) maybe_emit(vertex + 1);
    if (vertex / side != side - 1) maybe_emit(vertex + side);
  };
  cx.range(0, static_cast<std::int64_t>(side * side)).flat_map<hmr::Edge>(edges_of).write_tsv(path);
}

// The search that docs/graphs.md shows.
hmr::VertexMap<std::int64_t> own_bfs(const hmr::Graph& graph, std::uint64_t source) {
  hmr::VertexMap<std::int64_t> levels(graph, INT64_MAX);
  hmr::Frontier frontier = hmr::Frontier::of(graph, source);
  hmr::vertex_map(frontier, [&](hmr::VertexRef v) { levels[v] = 0; });
  for (std::int64_t level = 1; !frontier.empty(); ++level) {
    frontier = hmr::edge_map(
        frontier, levels, [level] HMR_FN(hmr::Arc) { return level; }, hmr::minimum,
        [] HMR_FN(std::int64_t known) { return known == INT64_MAX; });
  }
  return levels;
}

double answer_of(std::int64_t count) { return static_cast<double>(count); }

// The answer is the sum of the values of the reached vertices, each weighted by its id.
template <class T>
double answer_of(const hmr::VertexMap<T>& values) {
  const auto weighted = [&](hmr::VertexRef vertex) {
    const T value = values[vertex];
    return value >= std::numeric_limits<T>::max()
               ? 0
               : static_cast<double>(value) * static_cast<double>(vertex.id() % 97 + 1);
  };
  return vertex_reduce(hmr::Frontier::all(values.graph()), 0.0, weighted, hmr::plus);
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::string path;
  std::optional<int> scale;
  std::optional<std::uint64_t> side;
  std::string only;
  std::vector<std::string> sources;
  hmr::CommandLine("Times graph algorithms.")
      .required("EDGES", path, "A list of weighted, undirected edges")
      .option("SOURCE", sources, "The vertices to search from")
      .option("--only", only, "Run only the job of this name")
      .option("--write-scale", scale, "Write the Graph500 graph of this scale to EDGES instead")
      .option("--write-grid", side, "Write a grid with this many vertices on a side instead")
      .parse(argc, argv);
  if (scale) graphs::Kronecker{*scale, 1}.edges(cx, 16).write_tsv(path);
  if (side) write_grid(cx, *side, path);
  if (scale || side) return 0;

  const auto run = [&](const char* name, const auto& work) {
    if (!only.empty() && only != name) return;
    for (const std::string& source : sources) {
      cx.epoch([](hmr::Worker&) {});
      const auto start = std::chrono::steady_clock::now();
      const auto result = work(std::stoull(source));
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      const double answer = answer_of(result);
      if (!cx.is_root()) continue;
      std::printf("{\"job\": \"%s\", \"seconds\": %g, \"answer\": %.17g}\n", name, time.count(),
                  answer);
    }
  };
  if (only.empty() || only == "sssp") {
    const hmr::Graph weighted = hmr::Graph::read(cx, path, {.undirected = true, .weighted = true});
    run("sssp", [&](std::uint64_t source) { return hmr::graph::sssp(weighted, source); });
  }
  if (only == "sssp") return 0;
  const hmr::Graph graph = hmr::Graph::read(cx, path, {.undirected = true});
  run("bfs", [&](std::uint64_t source) { return hmr::graph::bfs(graph, source); });
  run("own_bfs", [&](std::uint64_t source) { return own_bfs(graph, source); });
  run("pagerank", [&](std::uint64_t) { return hmr::graph::pagerank(graph, 10); });
  run("components", [&](std::uint64_t) { return hmr::graph::components(graph); });
  if (only == "triangles")
    run("triangles", [&](std::uint64_t) { return hmr::graph::triangle_count(graph); });
}
