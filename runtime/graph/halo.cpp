// A rank subscribes once to each run of 64 vertices that its arcs lead to. If the ids have any
// locality, that is a small part of the graph.
#include <atomic>
#include <climits>
#include <cstring>

#include <hmr/runtime/halo.hpp>
#include <hmr/runtime/vertex_set.hpp>

#include "exec/engine.hpp"

namespace hmr::detail {
namespace {

using Subscriptions = std::vector<std::vector<GraphScratch::Subscription>>;

std::byte* copy_own_values(const GraphData& graph, const Call& call, std::size_t bytes,
                           const void* own) {
  std::byte* copy = nullptr;
  run_step(graph, call, !graph.spans_ranks(), [&](const StepWorker& me) {
    if (me.index == 0) copy = graph.scratch->replica_of(graph, graph.numbering.bound() * bytes);
  });
  run_step(graph, call, is_small_visit(graph, graph.vertices), [&](const StepWorker& me) {
    std::memcpy(copy + me.owned.first * bytes,
                static_cast<const std::byte*>(own) + (me.owned.first - graph.here.first) * bytes,
                me.owned.size * bytes);
  });
  return copy;
}

// The shares of hubs lead to this rank's own vertices, so only the other rows count.
Subscriptions subscribe(const GraphData& graph, const Call& call, const Adjacency& rows) {
  using Subscription = GraphScratch::Subscription;
  Subscriptions subscriptions(graph.workers_here);
  RawMailbox requests(graph.engine, typeid(Subscription), sizeof(Subscription), call.line);
  requests.set_handler([&](const WorkerInfo& info, std::span<const std::byte> parcel) {
    std::ranges::copy(plain_messages<Subscription>(parcel),
                      std::back_inserter(subscriptions[info.index]));
  });
  std::vector<std::atomic<bool>> is_wanted(graph.numbering.bound() / kWordBits);
  run_step(graph, call, false, [&](const StepWorker& me) {
    const Vertex start = me.owned.first - graph.here.first;
    for (auto at = rows.starts[start]; at < rows.starts[start + me.owned.size]; ++at) {
      const Vertex end = graph.is_wide ? rows.wide_ends[at] : rows.narrow_ends[at];
      std::atomic<bool>& wanted = is_wanted[end / kWordBits];
      if (wanted.load(std::memory_order_relaxed) || wanted.exchange(true) || graph.here.holds(end))
        continue;
      requests.send_plain(*me.info, graph.numbering.owner(end),
                          Subscription{end - end % kWordBits, me.info->id});
    }
  });
  return subscriptions;
}

}  // namespace

const std::byte* copy_all_values(const GraphData& graph, const Call& call, std::size_t bytes,
                                 const void* own) {
  std::byte* const copy = copy_own_values(graph, call, bytes, own);
  // An earlier step may have left other bytes at the unused numbers, and ranks compare captures.
  const std::vector<VertexRange>& owned = graph.numbering.owned;
  for (std::size_t worker = 0; worker < owned.size(); ++worker) {
    const Vertex next =
        worker + 1 < owned.size() ? owned[worker + 1].first : graph.numbering.bound();
    std::fill(copy + owned[worker].end() * bytes, copy + next * bytes, std::byte{0});
  }
  share_vertex_values(graph, call, bytes * CHAR_BIT, copy);
  return copy;
}

const std::byte* copy_halo(const GraphData& graph, const Call& call, bool inward, std::size_t bytes,
                           const void* own) {
  std::byte* const copy = copy_own_values(graph, call, bytes, own);
  if (!graph.spans_ranks()) return copy;
  const ArcSet& set = graph.arc_set(inward);
  Subscriptions& subscriptions = graph.scratch->subscriptions[&set == &graph.in ? 1 : 0];
  if (subscriptions.empty()) subscriptions = subscribe(graph, call, set.rows);

  // A message is the first vertex of a run, and then its values.
  const std::size_t run_bytes = kWordBits * bytes;
  RawMailbox runs(graph.engine, typeid(std::byte), sizeof(Vertex) + run_bytes, call.line);
  runs.set_handler([&](const WorkerInfo&, std::span<const std::byte> parcel) {
    for (; !parcel.empty(); parcel = parcel.subspan(sizeof(Vertex) + run_bytes)) {
      const Vertex first = plain_messages<Vertex>(parcel).front();
      std::memcpy(copy + first * bytes, &parcel[sizeof(Vertex)], run_bytes);
    }
  });
  run_step(graph, call, false, [&](const StepWorker& me) {
    std::vector<std::byte> message(sizeof(Vertex) + run_bytes);
    for (const auto [first, worker] : subscriptions[me.index]) {
      std::memcpy(message.data(), &first, sizeof(Vertex));
      std::memcpy(&message[sizeof(Vertex)], copy + first * bytes, run_bytes);
      runs.post(*me.info, worker, message.data(), message.size());
    }
  });
  return copy;
}

}  // namespace hmr::detail
