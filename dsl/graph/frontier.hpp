// Sets of vertices, and the calls that visit each vertex of one. All of them are actions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/graph/vertex_values.hpp>
#include <hmr/runtime/vertex_set.hpp>

namespace hmr {

class FrontierArcs;

// A set of a graph's vertices, which is distributed as they are.
class Frontier {
  using Line = detail::SourceLine;

 public:
  // An empty set.
  explicit Frontier(Graph graph, detail::VertexSet set = {})
      : graph_(std::move(graph)), set_(std::move(set)) {}

  static Frontier all(const Graph& graph) {
    return Frontier(graph, detail::all_vertices(detail::data_of(graph)));
  }

  // The vertex with this id. It is an error if there is none.
  static Frontier of(const Graph& graph, std::uint64_t id, Line line = Line::here()) {
    const std::optional<Vertex> vertex = graph.find(id, line);
    if (!vertex) detail::refuse_id({"the source", line}, id, false);
    detail::VertexSet set{1};
    if (detail::data_of(graph).here.holds(*vertex)) set.list = {*vertex};
    return Frontier(graph, std::move(set));
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  // The number of its vertices on all ranks.
  [[nodiscard]] std::uint64_t size() const { return set_.size; }
  [[nodiscard]] bool empty() const { return size() == 0; }

  [[nodiscard]] Frontier united_with(const Frontier& other, Line line = Line::here()) const {
    const detail::GraphData& data = detail::data_of(graph_);
    if (&data != &detail::data_of(other.graph_)) detail::refuse_other_graph();
    return Frontier(graph_, detail::unite(data, {"united_with", line}, set_, other.set_));
  }

  // Returns the ids of its vertices, in ascending order.
  template <class Id = std::uint64_t>
  [[nodiscard]] Dataset<Id> to_dataset() const {
    return graph_.context().from_local(
        std::vector<Id>(detail::ids_of(detail::data_of(graph_), set_)));
  }
  // Makes it the set of the vertices with these ids.
  template <class Id = std::uint64_t>
  void assign(const Dataset<std::type_identity_t<Id>>& ids, Line line = Line::here()) {
    set_ = detail::find_ids(detail::data_of(graph_), {"Frontier::assign", line},
                            detail::node_of(ids, line));
  }

  // These choose other arcs for edge_map than all those that leave the frontier.
  [[nodiscard]] FrontierArcs backward() const;
  [[nodiscard]] FrontierArcs lighter_than(double weight) const;

  friend const detail::VertexSet& set_of(const Frontier& frontier) { return frontier.set_; }

 private:
  Graph graph_;
  detail::VertexSet set_;
};

// The arcs along which a frontier sends. It refers to the frontier.
class FrontierArcs {
 public:
  FrontierArcs(const Frontier& frontier) : frontier_(&frontier) {}

  // The arcs that enter the frontier, which are followed against their direction.
  [[nodiscard]] FrontierArcs backward() const {
    FrontierArcs arcs = *this;
    arcs.is_backward_ = true;
    return arcs;
  }
  [[nodiscard]] FrontierArcs lighter_than(double weight) const {
    FrontierArcs arcs = *this;
    if (weight <= detail::data_of(frontier_->graph()).heaviest) arcs.limit_ = weight;
    return arcs;
  }

  [[nodiscard]] const Frontier& frontier() const { return *frontier_; }
  [[nodiscard]] bool is_backward() const { return is_backward_; }
  // It is empty if no arc is too heavy.
  [[nodiscard]] std::optional<double> limit() const { return limit_; }

 private:
  const Frontier* frontier_;
  bool is_backward_ = false;
  std::optional<double> limit_;
};

inline FrontierArcs Frontier::backward() const { return FrontierArcs(*this).backward(); }
inline FrontierArcs Frontier::lighter_than(double weight) const {
  return FrontierArcs(*this).lighter_than(weight);
}

// Calls `f(VertexRef)` for each vertex of the frontier, on many threads. If `f` returns a bool, the
// result is the frontier of those for which it is true.
template <class F>
auto vertex_map(const Frontier& frontier, const F& f,
                detail::SourceLine line = detail::SourceLine::here()) {
  static_assert(std::is_invocable_v<const F&, VertexRef>,
                "vertex_map: the lambda must take an hmr::VertexRef, and cannot be mutable");
  using Result = std::invoke_result_t<const F&, VertexRef>;
  static_assert(std::is_void_v<Result> || std::is_same_v<Result, bool>,
                "vertex_map: the lambda must return a bool, or nothing");
  const detail::GraphData& graph = detail::data_of(frontier.graph());
  const detail::VertexSet& set = set_of(frontier);
  const detail::Call call{"vertex_map", line};
  const bool runs_alone = detail::is_small_visit(graph, set.size);
  std::vector<std::uint64_t> bits(std::is_void_v<Result> ? 0 : set.bits.size());

  const auto visit_share = [&](const detail::StepWorker& me) {
    detail::as_lambda_at(line, [&] {
      detail::Gathered& kept = graph.scratch->gathered[me.index];
      detail::for_share_of(set, graph, me, [&](Vertex vertex) {
        if constexpr (std::is_void_v<Result>) {
          f(VertexRef(graph, vertex));
        } else if (const bool is_kept = f(VertexRef(graph, vertex)); set.is_dense()) {
          bits[(vertex - graph.here.first) / detail::kWordBits] |=
              is_kept ? detail::bit_of(vertex) : 0;
          kept.count += is_kept ? 1 : 0;
        } else if (is_kept) {
          kept.vertices.push_back(vertex);
        }
      });
    });
  };
  if constexpr (std::is_void_v<Result>) {
    detail::run_step(graph, call, runs_alone, std::cref(visit_share));
  } else {
    return Frontier(frontier.graph(),
                    detail::gather_in_step(graph, call, runs_alone, std::cref(visit_share),
                                           set.is_dense() ? &bits : nullptr));
  }
}

// Like vertex_map, but combines what `f` returns. `combine` must be associative and commutative.
template <class T, class F, class Combine>
T vertex_reduce(const Frontier& frontier, const T& identity, const F& f, const Combine& combine,
                detail::SourceLine line = detail::SourceLine::here()) {
  static_assert(std::is_invocable_r_v<T, const F&, VertexRef>,
                "vertex_reduce: the lambda must take an hmr::VertexRef, and return a value");
  static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>,
                "vertex_reduce: the value must be trivially copyable");
  const detail::GraphData& graph = detail::data_of(frontier.graph());
  const bool runs_alone = detail::is_small_visit(graph, frontier.size());
  std::vector<detail::VertexCell<T>> shares(runs_alone ? 1 : graph.workers_here, {identity});
  const auto reduce_share = [&](const detail::StepWorker& me) {
    // It is flattened, so that the share stays in a register.
    detail::as_lambda_at(line, [&]() __attribute__((flatten)) {
      T share = identity;
      detail::for_share_of(set_of(frontier), graph, me, [&](Vertex vertex) {
        share = detail::call_as<T>(combine, share, detail::call_as<T>(f, VertexRef(graph, vertex)));
      });
      shares[me.index].value = share;
    });
  };

  T result = identity;
  const auto add = [](const void* with, void* value, const void* other) {
    T& total = *static_cast<T*>(value);
    total = detail::call_as<T>(*static_cast<const Combine*>(with), total,
                               *static_cast<const T*>(other));
  };
  const auto add_shares = [&] {
    for (const detail::VertexCell<T>& share : shares) add(&combine, &result, &share.value);
  };
  const detail::StepTotal total{&result, sizeof(T), std::cref(add_shares), add, &combine};
  detail::run_step(graph, {"vertex_reduce", line}, runs_alone, std::cref(reduce_share), &total);
  return result;
}

}  // namespace hmr
