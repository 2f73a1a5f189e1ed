#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hmr/api/context.hpp>
#include <hmr/api/mailbox.hpp>
#include <hmr/core/edge.hpp>
#include <hmr/graph/graph_part.hpp>
#include <hmr/runtime/graph.hpp>

namespace hmr {

class Graph;

namespace detail {
inline const GraphData& data_of(const Graph& graph);
}  // namespace detail

// A cheap handle on a graph that is partitioned over the job's workers. All ranks build it
// together, and its Context must outlive it. Self-loops are dropped, and of parallel edges only the
// lightest is kept.
class Graph {
  using Line = detail::SourceLine;

 public:
  Graph(const Context& cx, const Dataset<Edge>& edges, GraphOptions options = {},
        Line line = Line::here())
      : Graph(cx, options, detail::node_of(edges, line), nullptr, line) {}
  // Also takes the ids of further vertices, which may have no edges.
  Graph(const Context& cx, const Dataset<Edge>& edges, const Dataset<std::uint64_t>& vertices,
        GraphOptions options = {}, Line line = Line::here())
      : Graph(cx, options, detail::node_of(edges, line), detail::node_of(vertices, line), line) {}

  // Reads edge lists or Matrix Market files, and optionally lists of further vertices.
  static Graph read(const Context& cx, detail::Paths edges, GraphOptions options = {},
                    detail::Paths vertices = std::vector<std::string>(), Line line = Line::here()) {
    const auto open = [&](detail::Paths& paths, detail::EdgeReading reading) {
      reading.budget = detail::graph_budget(*detail::engine_of(cx));
      return detail::edges_node(detail::engine_of(cx), std::move(paths.all), detail::kSchema<Edge>,
                                reading);
    };
    return {cx, options,
            open(edges, {.needs_weights = options.weighted, .declares_vertices = true}),
            vertices.all.empty() ? nullptr : open(vertices, {.is_vertex_list = true}), line};
  }

  [[nodiscard]] const Context& context() const { return *cx_; }
  [[nodiscard]] GraphOptions options() const { return data_->options; }
  [[nodiscard]] std::uint64_t vertex_count() const { return data_->vertices; }
  // An undirected edge is two arcs.
  [[nodiscard]] std::uint64_t arc_count() const { return data_->arcs; }
  // The memory that the graph takes on all ranks together.
  [[nodiscard]] std::uint64_t bytes() const { return data_->bytes; }

  // A hash of the edges and vertices that it was built from, whatever their order.
  [[nodiscard]] std::uint64_t digest() const { return data_->digest; }

  // Both return the id of the owning worker.
  [[nodiscard]] std::size_t owner_of(Vertex vertex) const { return data_->numbering.owner(vertex); }
  [[nodiscard]] std::size_t owner_of_id(std::uint64_t id) const {
    return data_->numbering.owner_of_id(id);
  }
  // A hub has so many arcs that all workers share them.
  [[nodiscard]] bool is_hub(Vertex vertex) const { return data_->numbering.is_hub(vertex); }

  [[nodiscard]] GraphPart part(const Worker& me) const { return {*data_, me.index()}; }

  // This is collective: all ranks must call it with the same id.
  [[nodiscard]] std::optional<Vertex> find(std::uint64_t id, Line line = Line::here()) const {
    const std::size_t worker = owner_of_id(id);
    const std::size_t index = worker - data_->first_worker;
    const std::optional<Vertex> mine =
        index < data_->workers_here ? GraphPart(*data_, index).find(id) : std::nullopt;
    const Vertex found = cx_->all_reduce(
        mine.value_or(kNoVertex), [](Vertex a, Vertex b) { return a < b ? a : b; }, line);
    return found == kNoVertex ? std::nullopt : std::optional(found);
  }

 private:
  friend const detail::GraphData& detail::data_of(const Graph& graph);

  Graph(const Context& cx, GraphOptions options, const detail::NodePtr& edges,
        const detail::NodePtr& vertices, Line line)
      : cx_(&cx),
        data_(detail::build_graph(detail::engine_of(cx), edges, vertices, options, line)) {}

  const Context* cx_;
  std::shared_ptr<const detail::GraphData> data_;
};

inline const detail::GraphData& detail::data_of(const Graph& graph) { return *graph.data_; }

// Sends a value from a vertex's owner to every worker that stores arcs of that vertex. Like a
// mailbox, it must be constructed on all ranks in the same order, between epochs.
template <class T>
class ArcVisitor {
 public:
  using Visit = std::function<void(Worker& me, Vertex vertex, const T& value)>;

  ArcVisitor(Graph graph, Visit visit, detail::SourceLine line = detail::SourceLine::here())
      : graph_(std::move(graph)),
        visit_(std::move(visit)),
        to_hubs_(
            graph_.context(),
            [this](Worker& me, const std::pair<Vertex, T>& hub) {
              const detail::HubVisit visiting(hub.first);
              visit_(me, hub.first, hub.second);
            },
            line) {}

  // `me` must own the vertex. The function is called at once, or for a hub it is called on every
  // worker before the epoch ends.
  void visit(Worker& me, Vertex vertex, const T& value) const {
    if (!graph_.is_hub(vertex)) return visit_(me, vertex, value);
    if (graph_.owner_of(vertex) != me.id()) {
      detail::refuse_foreign_vertex(detail::data_of(graph_).numbering, vertex, "ArcVisitor::visit");
    }
    const std::pair<Vertex, T> hub(vertex, value);
    for (std::size_t worker = 0; worker < graph_.context().workers(); ++worker) {
      to_hubs_.send_to_worker(me, worker, hub);
    }
  }

 private:
  Graph graph_;
  Visit visit_;
  Mailbox<std::pair<Vertex, T>> to_hubs_;
};

}  // namespace hmr
