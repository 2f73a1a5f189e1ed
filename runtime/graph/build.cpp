#include "graph/build_context.hpp"

namespace hmr::detail {
namespace {

template <class... T, class... Allocator>
std::uint64_t bytes_of(const std::vector<T, Allocator>&... vectors) {
  return (... + (vectors.capacity() * sizeof(T)));
}

void measure(const BuildContext& context, GraphData& graph) {
  const Numbering& numbering = graph.numbering;
  std::uint64_t arcs = 0;
  std::uint64_t bytes = bytes_of(numbering.vertices, numbering.first_hubs, numbering.hubs,
                                 graph.hub_out_degrees, graph.hub_in_degrees, graph.parts);
  for (const auto& [owned, ordinary, ids, by_id, out, in] : graph.parts) {
    arcs += out.ends.size();
    bytes +=
        bytes_of(ids, by_id, out.starts, out.ends, out.weights, in.starts, in.ends, in.weights);
  }
  const std::vector<std::uint64_t> totals = context.sum({arcs, bytes});
  graph.arcs = totals[0];
  graph.bytes = totals[1];
}

}  // namespace

std::shared_ptr<const GraphData> build_graph(const EnginePtr& engine, const NodePtr& edges,
                                             const NodePtr& vertices, GraphOptions options,
                                             SourceLine line) {
  // The call's name includes the options, so ranks that differ in them get an error.
  const Call call{options.undirected
                      ? (options.weighted ? "weighted undirected Graph" : "undirected Graph")
                      : (options.weighted ? "weighted Graph" : "Graph"),
                  line};
  const BuildContext context{engine, call, options, local_rows(*engine, edges, call),
                             vertices ? local_rows(*engine, vertices, call) : Rows()};
  const auto graph = std::make_shared<GraphData>();
  graph->options = options;
  graph->parts.resize(context.routes().workers_here());
  place_arcs(context, number_vertices(context, *graph), *graph);
  measure(context, *graph);
  return graph;
}

}  // namespace hmr::detail
