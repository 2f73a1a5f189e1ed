// One worker's share of a graph. These are views, valid for as long as the graph is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <hmr/graph/arcs.hpp>
#include <hmr/runtime/graph.hpp>

namespace hmr {

// A range of the vertices that the worker owns.
class GraphPart {
 public:
  struct Iterator {
    Vertex vertex;

    Vertex operator*() const { return vertex; }
    Iterator& operator++() {
      ++vertex;
      return *this;
    }
    bool operator==(const Iterator&) const = default;
  };

  // `index` is the worker's index within its rank.
  GraphPart(const detail::GraphData& graph, std::size_t index)
      : graph_(&graph), index_(index), owned_(graph.owned_by(index)) {
    const Vertex after_hubs = graph.numbering.ends_of_hubs[graph.first_worker + index];
    ordinary_ = {after_hubs, owned_.end() - after_hubs};
  }

  [[nodiscard]] std::size_t size() const { return owned_.size; }
  [[nodiscard]] Iterator begin() const { return {owned_.first}; }
  [[nodiscard]] Iterator end() const { return {owned_.end()}; }
  [[nodiscard]] bool owns(Vertex vertex) const { return owned_.holds(vertex); }

  // These accept only this worker's vertices. A degree counts all arcs, on whichever worker.
  [[nodiscard]] std::uint64_t id(Vertex vertex) const {
    if (!owns(vertex)) detail::refuse_foreign_vertex(graph_->numbering, vertex, "its id");
    return graph_->ids[vertex - graph_->here.first];
  }
  [[nodiscard]] std::uint64_t out_degree(Vertex vertex) const {
    return degree(vertex, graph_->out);
  }
  [[nodiscard]] std::uint64_t in_degree(Vertex vertex) const {
    return degree(vertex, graph_->arc_set(true));
  }
  [[nodiscard]] std::optional<Vertex> find(std::uint64_t id) const {
    const Vertex vertex = graph_->find(index_, id);
    return vertex == kNoVertex ? std::nullopt : std::optional(vertex);
  }

  // The arcs that this worker stores: all arcs of an ordinary vertex that it owns, and a share of a
  // hub's. Asking for a hub's share is an error outside for_each_row and an ArcVisitor.
  [[nodiscard]] Arcs out(Vertex vertex) const { return arcs(vertex, graph_->out); }
  [[nodiscard]] Arcs in(Vertex vertex) const { return arcs(vertex, graph_->arc_set(true)); }

  // Calls `visit(Vertex)` for each vertex that may have arcs on this worker: its own vertices, and
  // the other workers' hubs.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    const auto visit_hub = [&](Vertex hub) {
      const detail::HubVisit visiting(hub);
      visit(hub);
    };
    for (Vertex hub = owned_.first; hub != ordinary_.first; ++hub) visit_hub(hub);
    for (Vertex vertex = ordinary_.first; vertex != ordinary_.end(); ++vertex) visit(vertex);
    for (const Vertex hub : graph_->numbering.hubs) {
      if (!owns(hub)) visit_hub(hub);
    }
  }

 private:
  [[nodiscard]] Arcs arcs(Vertex vertex, const detail::ArcSet& set) const {
    if (ordinary_.holds(vertex)) [[likely]]
      return {set.rows, vertex - graph_->here.first};
    if (vertex != detail::HubVisit::current || vertex == kNoVertex) {
      detail::refuse_arcs(graph_->numbering, vertex);
    }
    return {set.hub_shares[index_], graph_->numbering.hub_number(vertex)};
  }

  [[nodiscard]] std::uint64_t degree(Vertex vertex, const detail::ArcSet& set) const {
    if (ordinary_.holds(vertex)) [[likely]]
      return set.rows.length(vertex - graph_->here.first);
    const detail::Numbering& numbering = graph_->numbering;
    if (!numbering.is_hub(vertex)) detail::refuse_foreign_vertex(numbering, vertex, "its degree");
    return set.hub_degrees[numbering.hub_number(vertex)];
  }

  const detail::GraphData* graph_;
  std::size_t index_;
  detail::VertexRange owned_;
  detail::VertexRange ordinary_;  // those that are not hubs
};

}  // namespace hmr
