// A graph in which each arc is kept only at its end of lower degree. No row is then long, and each
// triangle is found once: from its lowest corner, as a far end that two rows have in common.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <hmr/api/per_worker.hpp>
#include <hmr/graph/algorithms.hpp>

namespace hmr::detail {

class OrientedGraph {
 public:
  // Collective.
  OrientedGraph(const Graph& graph, const Call& call);

  // The vertex must be on this rank. Its row is sorted, and has a neighbour twice if a directed
  // graph has arcs in both directions between them.
  [[nodiscard]] Arcs row(Vertex vertex) const { return {rows_, vertex - data_.here.first}; }

  // Collective. Calls `visit(me, lowest, its row, is_in_row)` for each vertex with at least two
  // higher neighbours, on its own rank and on each that has any of those. `is_in_row` is a bitmap
  // of them. `visit` must not send, since a send may run another visit. It returns a function that
  // may.
  template <class Visit>
  void for_each_row(const Visit& visit) const;

 private:
  const Graph& graph_;
  const GraphData& data_;
  Call call_;
  std::vector<Vertex> ends_of_ranks_;  // by worker: a bound on the vertices of its rank
  Adjacency rows_;
  std::shared_ptr<const void> claim_;
};

template <class Visit>
void OrientedGraph::for_each_row(const Visit& visit) const {
  constexpr Vertex kChunk = 256;  // of vertices, which a worker takes at a time
  const Context& cx = graph_.context();
  const Numbering& numbering = data_.numbering;
  std::vector<VertexArray<std::uint64_t>> bitmaps(
      data_.workers_here, {data_, numbering.bound() / kWordBits, "finding triangles"});

  const auto visit_row = [&](Worker& me, std::span<const Vertex> row, Vertex lowest) {
    std::uint64_t* const bits = &bitmaps[me.index()].data()->value;
    for (const Vertex end : row) bits[end / kWordBits] |= bit_of(end);
    const auto send_results = visit(me, lowest, row, bits);
    for (const Vertex end : row) bits[end / kWordBits] = 0;
    send_results();
  };
  // A row travels with its vertex at its end.
  const Mailbox<Span<Vertex>> rows(
      cx,
      [&](Worker& me, Span<Vertex> row) {
        visit_row(me, {row.data(), row.size() - 1}, row.back());
      },
      call_.line);

  std::atomic<Vertex> next_chunk = data_.here.first;
  const auto visit_chunks = [&](Worker& me) {
    std::vector<Vertex> copy;
    for (Vertex first = 0; (first = next_chunk.fetch_add(kChunk)) < data_.here.end();) {
      for (Vertex lowest = first; lowest < std::min(first + kChunk, data_.here.end()); ++lowest) {
        const Arcs arcs = row(lowest);
        if (arcs.size() < 2) continue;
        copy.assign(arcs.begin(), arcs.end());
        visit_row(me, copy, lowest);
        if (!data_.spans_ranks()) continue;
        copy.push_back(lowest);
        for (Vertex sent_below = 0; const Vertex end : arcs) {
          if (end < sent_below || data_.here.holds(end)) continue;
          rows.send_to_worker(me, numbering.owner(end), copy);
          sent_below = ends_of_ranks_[numbering.owner(end)];
        }
      }
    }
  };
  cx.epoch(visit_chunks, call_.line);
}

}  // namespace hmr::detail
