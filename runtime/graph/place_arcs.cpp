// Sends each arc to the worker that stores it. The rows' lengths are known by now, so an arc goes
// straight to its place, unless it is a hub's.
#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "graph/build_context.hpp"
#include "graph/sort_rows.hpp"

namespace hmr::detail {
namespace {

template <class Arc>
class ArcPlacer {
 public:
  ArcPlacer(const BuildContext& context, bool inward)
      : context_(context),
        graph_(context.graph),
        inward_(inward),
        set_(inward ? graph_.in : graph_.out),
        hub_arcs_(graph_.workers_here) {}

  void place(const std::vector<IdTable>& vertices) {
    context_.on_each_rank([&] { allocate_rows(); });
    const RawMailbox arrivals = context_.mailbox<Arrival>(
        [&](const WorkerInfo& info, std::span<const Arrival> arcs) { store(info, arcs); });
    context_.epoch([&](const WorkerInfo& info) { send(info, vertices[info.index], arrivals); });
    context_.epoch([&](const WorkerInfo& info) {
      RowSorter<Arc> sorter;
      const VertexRange own = own_rows(info.index);
      sorter.sort_rows(set_.rows, own.first, own.end());
      sorter.sort_rows(gather_hub_share(info.index), 0, graph_.numbering.hubs.size());
    });
    context_.on_each_rank([&] { drop_gaps(); });
  }

 private:
  using End = decltype(Arc::far);
  static constexpr std::size_t kArcBytes = sizeof(End) + (Arc::kIsWeighted ? sizeof(double) : 0);

  // The rows of a worker's own vertices are followed by one for each hub.
  struct Arrival {
    std::uint32_t row;
    Arc arc;
  };

  [[nodiscard]] VertexRange own_rows(std::size_t index) const {
    const VertexRange owned = graph_.owned_by(index);
    return {owned.first - graph_.here.first, owned.size};
  }

  static void resize(Adjacency& rows, std::size_t arcs) {
    ends_of<End>(rows).resize(arcs);
    if (Arc::kIsWeighted) rows.weights.resize(arcs);
  }

  // Each row is filled backwards, so its end offset becomes its start offset.
  void allocate_rows() {
    LargeVector<std::uint64_t>& starts = set_.rows.starts;
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
    context_.claim(starts.back() * kArcBytes, "its arcs");
    resize(set_.rows, starts.back());
    set_.hub_shares.resize(graph_.workers_here);
  }

  void send(const WorkerInfo& info, const IdTable& vertices, const RawMailbox& arrivals) const {
    const Numbering& numbering = graph_.numbering;
    const auto send_arc = [&](Vertex near, Vertex far, double weight) {
      std::size_t worker = numbering.owner(near);
      Vertex row = near - numbering.owned[worker].first;
      if (near < numbering.ends_of_hubs[worker]) [[unlikely]] {
        worker = numbering.owner(far);
        row = numbering.owned[worker].size + numbering.hub_number(near);
      }
      arrivals.send_plain(info, worker,
                          Arrival{static_cast<std::uint32_t>(row), Arc::of(far, weight)});
    };
    const bool sends_forward = !inward_;
    const bool sends_backward = inward_ || graph_.options.undirected;
    for_each_run(context_.edges.get(), info, [&](const EdgeRun& run) {
      for (std::size_t i = 0; i < run.from.size(); ++i) {
        run.prefetch_after(i, vertices);
        const Vertex from = vertices.at(run.from[i]) - 1;
        const Vertex to = vertices.at(run.to[i]) - 1;
        if (from == to) continue;
        if (sends_forward) send_arc(from, to, run.weights[i]);
        if (sends_backward) send_arc(to, from, run.weights[i]);
      }
    });
  }

  void store(const WorkerInfo& info, std::span<const Arrival> arcs) {
    constexpr std::size_t kAhead = 16;
    const VertexRange own = own_rows(info.index);
    Adjacency& rows = set_.rows;
    std::uint64_t* const places = &rows.starts[own.first];
    // A hub's row is taken for the unused one after the worker's own.
    const auto place_of = [&](std::size_t i) {
      return &places[std::min<Vertex>(arcs[std::min(i, arcs.size() - 1)].row, own.size)];
    };
    for (std::size_t i = 0; i < arcs.size(); ++i) {
      __builtin_prefetch(place_of(i + 2 * kAhead));
      const std::uint64_t soon = std::max<std::uint64_t>(*place_of(i + kAhead), 1) - 1;
      __builtin_prefetch(ends_of<End>(rows).data() + soon, 1);
      if (Arc::kIsWeighted) __builtin_prefetch(rows.weights.data() + soon, 1);
      if (arcs[i].row < own.size) {
        arcs[i].arc.store(rows, --places[arcs[i].row]);
      } else {
        hub_arcs_[info.index].add(*graph_.engine, arcs[i]);
      }
    }
  }

  Adjacency& gather_hub_share(std::size_t index) {
    const std::vector<Arrival> arcs = std::move(hub_arcs_[index].arcs);
    const Vertex first_row = own_rows(index).size;
    Adjacency& share = set_.hub_shares[index];
    share.starts.resize(graph_.numbering.hubs.size() + 1);
    for (const Arrival& each : arcs) ++share.starts[each.row - first_row];
    std::inclusive_scan(share.starts.begin(), share.starts.end(), share.starts.begin());
    resize(share, arcs.size());
    for (const Arrival& each : arcs) each.arc.store(share, --share.starts[each.row - first_row]);
    return share;
  }

  // The arcs that were dropped have left a gap after each worker's rows. It is the row of an unused
  // number, and stays if all gaps are too small to be worth a copy of the graph.
  void drop_gaps() {
    Adjacency& rows = set_.rows;
    for (std::size_t index = 0; index < graph_.workers_here; ++index) {
      set_.count += rows.starts[own_rows(index).end()] - rows.starts[own_rows(index).first];
    }
    if (rows.starts.back() - set_.count > set_.count / 8) {
      const std::shared_ptr<const void> old_claim = std::move(graph_.claims.back());
      graph_.claims.back() = claim_memory(*graph_.engine, set_.count * kArcBytes, "its arcs");
      Adjacency packed;
      resize(packed, set_.count);
      std::uint64_t kept = 0;
      for (std::size_t row = 0; row < graph_.here.size; ++row) {
        const std::uint64_t start = std::exchange(rows.starts[row], kept);
        if (!graph_.numbering.is_vertex(graph_.here.first + row)) continue;
        for (std::uint64_t at = start; at < rows.starts[row + 1]; ++at) {
          Arc::load(rows, at).store(packed, kept++);
        }
      }
      rows.starts.back() = kept;
      packed.starts = std::move(rows.starts);
      rows = std::move(packed);
    }
    hub_arcs_.clear();
    for (const Adjacency& share : set_.hub_shares) {
      context_.claim(ends_of<End>(share).size() * kArcBytes, "the arcs of its hubs");
    }
  }

  struct alignas(Buffer::kAlignment) HubArcs {
    std::vector<Arrival> arcs;
    std::shared_ptr<const void> claim;

    void add(const Engine& engine, const Arrival& arc) {
      if (arcs.size() == arcs.capacity()) {
        claim = claim_memory(engine, 2 * arcs.size() * sizeof(Arrival), "the arcs of its hubs");
      }
      arcs.push_back(arc);
    }
  };

  const BuildContext& context_;
  GraphData& graph_;
  bool inward_;
  ArcSet& set_;
  std::vector<HubArcs> hub_arcs_;  // by worker
};

}  // namespace

void place_arcs(const BuildContext& context, const std::vector<IdTable>& vertices, bool inward) {
  const auto place = [&]<class End>(End /*type*/) {
    if (context.graph.options.weighted) {
      ArcPlacer<WeightedArc<End>>(context, inward).place(vertices);
    } else {
      ArcPlacer<PlainArc<End>>(context, inward).place(vertices);
    }
  };
  context.graph.is_wide ? place(Vertex()) : place(std::uint32_t());
}

}  // namespace hmr::detail
