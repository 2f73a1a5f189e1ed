#include "algorithms/oriented_graph.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "graph/degree_class.hpp"

namespace hmr::detail {
namespace {

// Finds the neighbours of a vertex that are higher than it, by class of degree and then by number.
class HigherNeighbours {
 public:
  HigherNeighbours(const Graph& graph, SourceLine line)
      : data_(data_of(graph)), classes_(graph), of_hubs_(graph.context()) {
    classes_.assign(
        [](const GraphPart& part, Vertex vertex) {
          return degree_class((part.out_degree(vertex) + part.in_degree(vertex)) / 2);
        },
        line);
    if (!data_.numbering.hubs.empty()) gather_at_hubs(graph, line);
  }

  // Calls `visit(neighbour, is_higher)`. The worker must own the vertex.
  template <class Visit>
  void for_each(const Worker& me, Vertex vertex, const Visit& visit) const {
    if (data_.numbering.is_hub(vertex)) [[unlikely]] {
      const auto found = of_hubs_[me].find(vertex);
      if (found == of_hubs_[me].end()) return;
      for (const Vertex end : found->second) visit(end, true);
      return;
    }
    const Vertex row = vertex - data_.here.first;
    for_each_in(Arcs(data_.out.rows, row), vertex, visit);
    if (!data_.options.undirected) for_each_in(Arcs(data_.in.rows, row), vertex, visit);
  }

 private:
  template <class Visit>
  void for_each_in(const Arcs arcs, Vertex vertex, const Visit& visit) const {
    const auto height_of = [&](Vertex each) { return std::uint64_t{classes_[each]} << 56 | each; };
    const std::uint64_t height = height_of(vertex);
    for (const Vertex end : arcs) visit(end, height_of(end) > height);
  }

  // Few vertices are higher than a hub, so its owner can hold them all.
  void gather_at_hubs(const Graph& graph, SourceLine line) {
    using HubArc = std::pair<Vertex, Vertex>;
    const Mailbox<HubArc> arcs(
        graph.context(),
        [&](Worker& me, HubArc arc) { of_hubs_[me][arc.first].push_back(arc.second); }, line);
    const auto send_shares = [&](Worker& me) {
      for (const ArcSet* set : {&data_.out, &data_.in}) {
        if (set->hub_shares.empty()) continue;
        for (std::size_t row = 0; const Vertex hub : data_.numbering.hubs) {
          for_each_in(Arcs(set->hub_shares[me.index()], row++), hub,
                      [&](Vertex end, bool is_higher) {
                        if (is_higher) arcs.send_to_worker(me, graph.owner_of(hub), {hub, end});
                      });
        }
      }
    };
    graph.context().epoch(send_shares, line);
  }

  const GraphData& data_;
  VertexReplica<std::uint8_t> classes_;
  PerWorker<std::map<Vertex, std::vector<Vertex>>> of_hubs_;
};

}  // namespace

OrientedGraph::OrientedGraph(const Graph& graph, const Call& call)
    : graph_(graph), data_(data_of(graph)), call_(call) {
  const Context& cx = graph.context();
  for (int rank = 0; rank < cx.size(); ++rank) {
    const std::size_t last = cx.first_worker_of(rank) + cx.workers_of(rank) - 1;
    ends_of_ranks_.resize(last + 1, data_.numbering.owned[last].end());
  }

  const HigherNeighbours higher(graph, call.line);
  rows_.starts.resize(data_.here.size + 1);
  const auto count = [&](Worker& me) {
    for (const Vertex vertex : graph.part(me)) {
      std::uint64_t length = 0;
      higher.for_each(me, vertex, [&](Vertex, bool is_higher) { length += is_higher ? 1 : 0; });
      rows_.starts[vertex - data_.here.first + 1] = length;
    }
  };
  cx.epoch(count, call.line);

  const auto allocate = [&](Worker& me) {
    if (me.index() != 0) return;
    std::inclusive_scan(rows_.starts.begin(), rows_.starts.end(), rows_.starts.begin());
    const std::uint64_t arcs = rows_.starts.back();
    claim_ = claim_memory(*data_.engine, rows_.starts.size() * 8 + arcs * (data_.is_wide ? 8 : 4),
                          "finding triangles");
    data_.is_wide ? rows_.wide_ends.resize(arcs) : rows_.narrow_ends.resize(arcs);
  };
  cx.epoch(allocate, call.line);

  const auto fill = [&]<class End>(Worker& me, LargeVector<End>& ends) {
    for (const Vertex vertex : graph.part(me)) {
      End* const first = ends.data() + rows_.starts[vertex - data_.here.first];
      End* last = first;
      higher.for_each(me, vertex, [&](Vertex end, bool is_higher) {
        if (is_higher) *last++ = static_cast<End>(end);
      });
      if (!std::is_sorted(first, last)) std::sort(first, last);
    }
  };
  cx.epoch(
      [&](Worker& me) { data_.is_wide ? fill(me, rows_.wide_ends) : fill(me, rows_.narrow_ends); },
      call.line);
}

}  // namespace hmr::detail
