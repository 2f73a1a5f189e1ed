// Community detection by label propagation, as LDBC Graphalytics defines it. A vertex needs all its
// neighbours' labels at once, so it reads them from a replica. Each worker counts those of its
// share of a hub's arcs, and the hub's owner adds up the counts.
#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include <hmr/api/per_worker.hpp>
#include <hmr/graph/algorithms.hpp>

namespace hmr::detail {
namespace {

using Label = std::uint64_t;

// Finds the most frequent of the labels that it is shown in ascending order.
struct Vote {
  Label winner;
  std::uint64_t most = 0;

  void add(Label label, std::uint64_t count) {
    if (count > most) *this = {label, count};
  }
};

// Calls `visit(label, count)` in ascending order for the labels around a vertex.
template <class Visit>
void count_labels(const Graph& graph, const GraphPart& part, Vertex vertex,
                  const VertexReplica<Label>& labels, std::vector<Label>& seen,
                  const Visit& visit) {
  seen.clear();
  for (const Vertex end : part.out(vertex)) seen.push_back(labels[end]);
  if (!graph.options().undirected) {
    for (const Vertex end : part.in(vertex)) seen.push_back(labels[end]);
  }
  std::ranges::sort(seen);
  for (auto run = seen.begin(); run != seen.end();) {
    const auto end = std::find_if(run, seen.end(), [&](Label label) { return label != *run; });
    visit(*run, static_cast<std::uint64_t>(end - run));
    run = end;
  }
}

}  // namespace

void check_iterations(const char* call, int iterations, SourceLine line) {
  if (iterations < 0) refuse_argument(call, line, "the number of iterations cannot be negative");
}

}  // namespace hmr::detail

hmr::VertexMap<std::uint64_t> hmr::graph::label_propagation(const Graph& graph, int iterations,
                                                            detail::SourceLine line) {
  using detail::Label;
  using HubCount = std::tuple<Vertex, Label, std::uint64_t>;
  detail::check_iterations("label_propagation", iterations, line);
  const Context& cx = graph.context();
  VertexMap<Label> labels(graph);
  vertex_map(Frontier::all(graph), [&](VertexRef vertex) { labels[vertex] = vertex.id(); }, line);
  VertexReplica<Label> before(graph);
  PerWorker<std::map<Vertex, std::map<Label, std::uint64_t>>> around_hubs(cx);
  const auto add_count = [&](Worker& me, const HubCount& counted) {
    const auto [hub, label, count] = counted;
    around_hubs[me][hub][label] += count;
  };
  const Mailbox<HubCount> hub_counts(cx, add_count, line);

  const auto relabel = [&](Worker& me) {
    const GraphPart part = graph.part(me);
    std::vector<Label> seen;
    part.for_each_row([&](Vertex vertex) {
      detail::Vote vote{before[vertex]};
      const bool is_hub = graph.is_hub(vertex);
      detail::count_labels(
          graph, part, vertex, before, seen, [&](Label label, std::uint64_t count) {
            if (is_hub)
              hub_counts.send_to_worker(me, graph.owner_of(vertex), {vertex, label, count});
            vote.add(label, count);
          });
      if (!is_hub) labels[vertex] = vote.winner;
    });
  };
  const auto relabel_hubs = [&](Worker& me) {
    for (const auto& [hub, counts] : std::exchange(around_hubs[me], {})) {
      detail::Vote vote{before[hub]};
      for (const auto& [label, count] : counts) vote.add(label, count);
      labels[hub] = vote.winner;
    }
  };
  for (int round = 0; round < iterations; ++round) {
    before.assign([&](const GraphPart&, Vertex vertex) { return labels[vertex]; }, line);
    cx.epoch(relabel, line);
    cx.epoch(relabel_hubs, line);
  }
  return labels;
}
