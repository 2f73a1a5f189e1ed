// The count of triangles, and the clustering coefficients, which count them at each corner.
#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "algorithms/oriented_graph.hpp"

namespace hmr::detail {
namespace {

// A count for each vertex, to which any worker may add.
class VertexCounts {
 public:
  using Term = std::pair<Vertex, std::uint64_t>;

  VertexCounts(const Graph& graph, SourceLine line)
      : data_(data_of(graph)),
        counts_(graph),
        cells_(VertexAccess::cells_of(counts_, data_)),
        terms_(graph.context(), [this](Worker& me, Term term) { add(me, term); }, line) {}

  void add(Worker& me, Term term) const {
    const auto [vertex, count] = term;
    if (count == 0) return;
    if (!data_.here.holds(vertex))
      return terms_.send_to_worker(me, data_.numbering.owner(vertex), term);
    std::atomic_ref(cells_[vertex - data_.here.first].value)
        .fetch_add(count, std::memory_order_relaxed);
  }

  std::uint64_t operator[](VertexRef vertex) const { return counts_[vertex]; }

 private:
  const GraphData& data_;
  VertexMap<std::uint64_t> counts_;
  VertexCell<std::uint64_t>* cells_;
  Mailbox<Term> terms_;
};

// Returns the corners of the triangles whose lowest corner has this row, and whose middle one is on
// this rank. Each comes with the number of arcs that lie opposite it.
std::vector<VertexCounts::Term> opposite_arcs(const OrientedGraph& oriented, VertexRange here,
                                              Vertex lowest, std::span<const Vertex> row,
                                              const std::uint64_t* is_in_row) {
  std::vector<VertexCounts::Term> terms;
  const auto arcs_to = [&](std::size_t place) {
    return place + 1 < row.size() && row[place + 1] == row[place] ? 2U : 1U;
  };
  for (std::size_t middle = 0; middle < row.size(); middle += arcs_to(middle)) {
    if (!here.holds(row[middle])) continue;
    std::size_t top = 0;
    Vertex previous = kNoVertex;
    for (const Vertex end : oriented.row(row[middle])) {
      if (!has_bit(is_in_row, end)) continue;
      if (terms.empty()) {
        for (const Vertex corner : row) terms.emplace_back(corner, 0);
        terms.emplace_back(lowest, 0);
      }
      ++terms.back().second;
      if (std::exchange(previous, end) == end) continue;
      while (row[top] != end) ++top;
      terms[middle].second += arcs_to(top);
      terms[top].second += arcs_to(middle);
    }
  }
  return terms;
}

// Where all rows are short, as in a road network, trying each pair of a vertex's lower neighbours
// is quicker than orienting the graph.
bool has_only_short_rows(const GraphData& graph) {
  constexpr std::uint64_t kShortRow = 12;
  return graph.out.most_degree <= kShortRow && graph.numbering.hubs.empty();
}

// Returns each worker's count. Two lower neighbours of a vertex form a wedge with it, and the rank
// of the middle one looks for the arc that closes the triangle.
PerWorker<std::int64_t> count_in_short_rows(const Graph& graph, SourceLine line) {
  struct Wedge {
    Vertex middle;
    Vertex lowest;
  };
  const GraphData& data = data_of(graph);
  const auto row = [&rows = data.out.rows, first = data.here.first](Vertex vertex) {
    return Arcs(rows, vertex - first);
  };
  const auto closing_arcs = [row](Wedge wedge) {
    return std::ranges::count(row(wedge.middle), wedge.lowest);
  };
  PerWorker<std::int64_t> counts(graph.context());
  const Mailbox<Wedge> wedges(
      graph.context(), [&](Worker& me, Wedge wedge) { counts[me] += closing_arcs(wedge); }, line);
  const auto close_wedges = [&](Worker& me) {
    std::int64_t count = 0;
    for (const Vertex highest : graph.part(me)) {
      const Arcs arcs = row(highest);
      for (const Vertex middle : arcs) {
        if (middle > highest) continue;
        for (const Vertex lowest : arcs) {
          if (lowest >= middle) continue;
          if (data.here.holds(middle)) {
            count += closing_arcs({middle, lowest});
          } else {
            wedges.send_to_worker(me, graph.owner_of(middle), {middle, lowest});
          }
        }
      }
    }
    counts[me] += count;
  };
  graph.context().epoch(close_wedges, line);
  return counts;
}

PerWorker<std::int64_t> count_in_oriented_rows(const Graph& graph, SourceLine line) {
  const VertexRange here = data_of(graph).here;
  const OrientedGraph oriented(graph, {"triangle_count", line});
  PerWorker<std::int64_t> counts(graph.context());
  oriented.for_each_row(
      [&](Worker& me, Vertex, std::span<const Vertex> row, const std::uint64_t* is_in_row) {
        std::int64_t count = 0;
        for (const Vertex middle : row) {
          if (!here.holds(middle)) continue;
          const Arcs arcs = oriented.row(middle);
          arcs.with_ends([&](const auto* ends) {
            for (std::size_t i = 0; i < arcs.size(); ++i) {
              count += has_bit(is_in_row, ends[i]) ? 1 : 0;
            }
          });
        }
        counts[me] += count;
        return [] {};
      });
  return counts;
}

}  // namespace
}  // namespace hmr::detail

namespace hmr::graph {

std::int64_t triangle_count(const Graph& graph, detail::SourceLine line) {
  if (!graph.options().undirected) {
    detail::refuse_argument("triangle_count", line, "build the graph with {.undirected = true}");
  }
  const PerWorker<std::int64_t> counts = detail::has_only_short_rows(detail::data_of(graph))
                                             ? detail::count_in_short_rows(graph, line)
                                             : detail::count_in_oriented_rows(graph, line);
  std::int64_t total = 0;
  for (const std::int64_t count : counts) total += count;
  return graph.context().all_reduce(total, plus, line);
}

VertexMap<double> clustering(const Graph& graph, detail::SourceLine line) {
  const detail::VertexRange here = detail::data_of(graph).here;
  const bool is_undirected = graph.options().undirected;
  const detail::OrientedGraph oriented(graph, {"clustering", line});
  const detail::VertexCounts among_neighbours(graph, line);
  oriented.for_each_row(
      [&](Worker& me, Vertex lowest, std::span<const Vertex> row, const std::uint64_t* is_in_row) {
        return [&, terms = detail::opposite_arcs(oriented, here, lowest, row, is_in_row)] {
          for (const auto& term : terms) among_neighbours.add(me, term);
        };
      });

  // A neighbour in both directions counts once.
  const detail::VertexCounts mutual(graph, line);
  const auto count_mutual = [&](Worker& me) {
    for (const Vertex vertex : graph.part(me)) {
      for (Vertex previous = kNoVertex; const Vertex end : oriented.row(vertex)) {
        if (std::exchange(previous, end) != end) continue;
        mutual.add(me, {vertex, 1});
        mutual.add(me, {end, 1});
      }
    }
  };
  if (!is_undirected) graph.context().epoch(count_mutual, line);

  VertexMap<double> coefficients(graph);
  const auto divide = [&](VertexRef vertex) {
    const auto neighbours = static_cast<double>(
        vertex.out_degree() + (is_undirected ? 0 : vertex.in_degree() - mutual[vertex]));
    const auto arcs = static_cast<double>(among_neighbours[vertex] * (is_undirected ? 2 : 1));
    if (neighbours >= 2) coefficients[vertex] = arcs / (neighbours * (neighbours - 1));
  };
  vertex_map(Frontier::all(graph), divide, line);
  return coefficients;
}

}  // namespace hmr::graph
