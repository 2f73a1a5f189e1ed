// Builds a graph in three passes over its input, which may have been spilled.
#include <algorithm>

#include <hmr/runtime/vertex_set.hpp>

#include "exec/operator_context.hpp"
#include "graph/build_context.hpp"

namespace hmr::detail {
namespace {

template <class... T, class... Allocator>
std::uint64_t bytes_of(const std::vector<T, Allocator>&... vectors) {
  return (... + (vectors.capacity() * sizeof(T)));
}

std::uint64_t bytes_of(const Adjacency& rows) {
  return bytes_of(rows.starts, rows.narrow_ends, rows.wide_ends, rows.weights);
}

std::uint64_t bytes_of(const ArcSet& set) {
  std::uint64_t bytes = bytes_of(set.rows) + bytes_of(set.hub_degrees, set.samples);
  for (const Adjacency& share : set.hub_shares) bytes += bytes_of(share);
  return bytes;
}

void sample_arcs(const GraphData& graph, ArcSet& set) {
  constexpr std::uint64_t kSamples = 1024;
  const auto& [starts, narrow_ends, wide_ends, weights] = set.rows;
  const auto weight = [&](std::uint64_t arc) { return weights.empty() ? 1 : weights[arc]; };
  const std::uint64_t stride = 1 + starts.back() / kSamples;
  for (std::uint64_t first = 0; starts.back() - first >= stride; first += stride) {
    const std::uint64_t arc = first + scrambled(first) % stride;
    const std::size_t row = std::ranges::upper_bound(starts, arc) - starts.begin() - 1;
    const Vertex near = graph.here.first + row;
    if (graph.numbering.is_vertex(near)) {
      set.samples.push_back({near, weight(arc), weight(starts[row])});
    }
  }
}

void measure_degrees(const BuildContext& context, ArcSet& set) {
  const GraphData& graph = context.graph;
  set.hub_degrees.resize(graph.numbering.hubs.size());
  for (const Adjacency& share : set.hub_shares) {
    for (std::size_t hub = 0; hub < set.hub_degrees.size(); ++hub) {
      set.hub_degrees[hub] += share.length(hub);
    }
  }
  set.hub_degrees = context.total(set.hub_degrees);
  std::uint64_t most = 0;
  for (std::size_t index = 0; index < graph.workers_here; ++index) {
    const VertexRange owned = graph.owned_by(index);
    for (Vertex vertex = owned.first; vertex != owned.end(); ++vertex) {
      most = std::max(most, graph.degree(set, vertex));
    }
  }
  set.most_degree = context.total({most}, std::ranges::max).front();
}

void measure_size(const BuildContext& context) {
  GraphData& graph = context.graph;
  std::uint64_t arcs = graph.out.count;
  for (const Adjacency& share : graph.out.hub_shares) arcs += share.starts.back();
  const std::uint64_t bytes = bytes_of(graph.ids, graph.by_id, graph.numbering.owners) +
                              bytes_of(graph.out) + bytes_of(graph.in);
  const std::vector<std::uint64_t> totals = context.total({arcs, bytes});
  graph.arcs = totals[0];
  graph.bytes = totals[1];
}

// The input spills once it has half of the memory for records, which leaves the rest to the graph.
void store_input(BuildContext& context, const NodePtr& edges, const NodePtr& vertices) {
  const Engine& engine = *context.graph.engine;
  const auto reserved = engine.buffer_manager().charge(engine.budget().for_records / 2);
  context.edges = stored_records(engine, edges, context.call);
  if (vertices) context.vertices = stored_records(engine, vertices, context.call);
}

}  // namespace

void for_each_run(const StoredBatches* records, const WorkerInfo& info,
                  const std::function<void(const EdgeRun&)>& visit) {
  if (records == nullptr) return;
  const std::uint64_t total = held_size(*records).rows;
  const std::uint64_t begin = share_start(total, info.workers_here, info.index);
  const std::uint64_t end = share_start(total, info.workers_here, info.index + 1);
  std::uint64_t after = 0;
  for (const StoredBatches::Entry& entry : records->entries().held()) {
    const std::uint64_t before = std::exchange(after, after + entry.piece.rows);
    if (std::max(before, begin) >= std::min(after, end)) continue;
    const std::uint64_t first = std::max(before, begin) - before;
    const Batch batch = entry.piece.batch();
    const auto column = [&]<class T>(std::size_t number, T /*type*/) -> const T* {
      if (number >= records->schema().size) return nullptr;
      return reinterpret_cast<const T*>(batch.view().columns[number].values) + first;
    };
    visit({{column(0, std::uint64_t()), std::min(after, end) - before - first},
           column(1, std::uint64_t()),
           column(2, double())});
  }
}

std::shared_ptr<const GraphData> build_graph(const EnginePtr& engine, const NodePtr& edges,
                                             const NodePtr& vertices, GraphOptions options,
                                             SourceLine line) {
  // The call's name includes the options, so ranks that differ in them get an error.
  const Call call{options.undirected
                      ? (options.weighted ? "weighted undirected Graph" : "undirected Graph")
                      : (options.weighted ? "weighted Graph" : "Graph"),
                  line};
  const auto graph = std::make_shared<GraphData>();
  graph->engine = engine;
  graph->options = options;
  const WorkerRange workers = workers_of_rank(*engine, engine->rank());
  graph->first_worker = workers.first;
  graph->workers_here = workers.count;

  BuildContext context{*graph, call, {}, {}};
  store_input(context, edges, vertices);
  const std::vector<IdTable> tables = number_vertices(context, survey_input(context));
  for (ArcSet* set : {&graph->out, &graph->in}) {
    if (set == &graph->in && options.undirected) break;
    place_arcs(context, tables, set == &graph->in);
    measure_degrees(context, *set);
    sample_arcs(*graph, *set);
  }
  measure_size(context);
  context.on_each_rank([&] { graph->scratch = std::make_shared<GraphScratch>(*graph); });
  return graph;
}

}  // namespace hmr::detail
