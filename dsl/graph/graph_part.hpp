// One worker's share of a graph. These are views, valid for as long as the graph is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <hmr/runtime/graph.hpp>

namespace hmr {

// The arcs of one vertex, sorted by weight if the graph is weighted, and otherwise by neighbour.
class Arcs {
 public:
  Arcs(const detail::Adjacency& rows, std::size_t row)
      : ends_(rows.ends.data() + rows.starts[row]),
        weights_(rows.weights.empty() ? nullptr : rows.weights.data() + rows.starts[row]),
        size_(rows.starts[row + 1] - rows.starts[row]) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  // These give the neighbours at the other end of the arcs.
  Vertex operator[](std::size_t i) const { return ends_[i]; }
  [[nodiscard]] const Vertex* begin() const { return ends_; }
  [[nodiscard]] const Vertex* end() const { return ends_ + size_; }
  // The weight is 1 if the graph is not weighted.
  [[nodiscard]] double weight(std::size_t i) const { return weights_ != nullptr ? weights_[i] : 1; }

 private:
  const Vertex* ends_;
  const double* weights_;
  std::size_t size_;
};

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
      : graph_(&graph),
        data_(&graph.parts[index]),
        in_(graph.options.undirected ? &data_->out : &data_->in),
        first_(data_->owned.first),
        size_(data_->owned.size),
        ordinary_(data_->ordinary) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Iterator begin() const { return {first_}; }
  [[nodiscard]] Iterator end() const { return {first_ + size_}; }
  [[nodiscard]] bool owns(Vertex vertex) const { return vertex - first_ < size_; }

  // These accept only this worker's vertices. A degree counts all arcs, on whichever worker.
  [[nodiscard]] std::uint64_t id(Vertex vertex) const {
    if (!owns(vertex)) detail::refuse_foreign_vertex(graph_->numbering, vertex, "its id");
    return data_->ids[vertex - first_];
  }
  [[nodiscard]] std::uint64_t out_degree(Vertex vertex) const {
    return degree(vertex, data_->out, graph_->hub_out_degrees);
  }
  [[nodiscard]] std::uint64_t in_degree(Vertex vertex) const {
    return degree(vertex, *in_, graph_->hub_in_degrees);
  }
  [[nodiscard]] std::optional<Vertex> find(std::uint64_t id) const {
    std::size_t low = 0;
    for (std::size_t high = size_; low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (data_->ids[data_->by_id[middle]] < id) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (low == size_ || data_->ids[data_->by_id[low]] != id) return std::nullopt;
    return first_ + data_->by_id[low];
  }

  // The arcs that this worker stores: all arcs of an ordinary vertex that it owns, and a share of a
  // hub's. Asking for a hub's share is an error outside for_each_row and an ArcVisitor.
  [[nodiscard]] Arcs out(Vertex vertex) const { return {data_->out, row_of(vertex)}; }
  [[nodiscard]] Arcs in(Vertex vertex) const { return {*in_, row_of(vertex)}; }

  // Calls `visit(Vertex)` for each vertex that may have arcs on this worker: its own vertices, and
  // the other workers' hubs.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    const auto visit_hub = [&](Vertex hub) {
      const detail::HubVisit visiting(hub);
      visit(hub);
    };
    for (Vertex hub = first_; hub != ordinary_.first; ++hub) visit_hub(hub);
    for (Vertex vertex = ordinary_.first, end = first_ + size_; vertex != end; ++vertex) {
      visit(vertex);
    }
    for (const Vertex hub : graph_->numbering.hubs) {
      if (!owns(hub)) visit_hub(hub);
    }
  }

 private:
  [[nodiscard]] std::size_t row_of(Vertex vertex) const {
    if (ordinary_.holds(vertex)) [[likely]]
      return vertex - first_;
    if (vertex != detail::HubVisit::current || vertex == kNoVertex) {
      detail::refuse_arcs(graph_->numbering, vertex);
    }
    return owns(vertex) ? vertex - first_ : size_ + graph_->numbering.hub_number(vertex);
  }

  [[nodiscard]] std::uint64_t degree(Vertex vertex, const detail::Adjacency& rows,
                                     const std::vector<std::uint64_t>& of_hubs) const {
    if (ordinary_.holds(vertex)) [[likely]] {
      const std::size_t row = vertex - first_;
      return rows.starts[row + 1] - rows.starts[row];
    }
    const detail::Numbering& numbering = graph_->numbering;
    if (numbering.owner(vertex) >= numbering.vertices.size() || !numbering.is_hub(vertex)) {
      detail::refuse_foreign_vertex(numbering, vertex, "its degree");
    }
    return of_hubs[numbering.hub_number(vertex)];
  }

  const detail::GraphData* graph_;
  const detail::PartData* data_;
  const detail::Adjacency* in_;
  Vertex first_;
  Vertex size_;
  detail::VertexRange ordinary_;
};

}  // namespace hmr
