// The arguments and helpers that the steps of building a graph share. All the steps are collective.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <hmr/runtime/graph.hpp>

#include "base/arithmetic.hpp"
#include "context/stored_records.hpp"
#include "exec/engine.hpp"
#include "graph/id_table.hpp"

namespace hmr::detail {

// Consecutive records of the input. A list of vertices has only `from`.
struct EdgeRun {
  std::span<const std::uint64_t> from;
  const std::uint64_t* to;
  const double* weights;

  // Prefetches the entries for the ends of an edge that comes soon after edge `i`.
  void prefetch_after(std::size_t i, const IdTable& table) const {
    const std::size_t soon = std::min(i + 16, from.size() - 1);
    table.prefetch(from[soon]);
    table.prefetch(to[soon]);
  }
};

struct BuildContext {
  using Counts = std::vector<std::uint64_t>;

  GraphData& graph;
  Call call;
  std::shared_ptr<const StoredBatches> edges;
  std::shared_ptr<const StoredBatches> vertices;  // may be null

  [[nodiscard]] std::size_t workers() const { return workers_in_job(*graph.engine); }

  void epoch(const std::function<void(const WorkerInfo&)>& body) const {
    run_epoch(*graph.engine, call, body);
  }

  // Opens a mailbox that calls `handle(worker, messages)`.
  template <class T, class Handle>
  [[nodiscard]] RawMailbox mailbox(Handle handle) const {
    RawMailbox box(graph.engine, typeid(T), sizeof(T), call.line);
    box.set_handler([handle](const WorkerInfo& info, std::span<const std::byte> parcel) {
      handle(info, plain_messages<T>(parcel));
    });
    return box;
  }

  // Combines all ranks' counts elementwise.
  template <class Combine = std::plus<>>
  [[nodiscard]] Counts total(Counts counts, Combine combine = {}) const {
    all_reduce_each(graph.engine->channel(), std::span(counts), combine);
    return counts;
  }

  // Runs `work` as an epoch on one worker of each rank, so that its failure is one on all ranks.
  void on_each_rank(const std::function<void()>& work) const {
    epoch([&](const WorkerInfo& info) {
      if (info.index == 0) work();
    });
  }

  // Claims memory for as long as the graph lives.
  void claim(std::uint64_t bytes, const char* what) const {
    graph.claims.push_back(claim_memory(*graph.engine, bytes, what));
  }
};

// Calls `visit(EdgeRun)` for a worker's even share of its rank's records, which may be null.
void for_each_run(const StoredBatches* records, const WorkerInfo& info,
                  const std::function<void(const EdgeRun&)>& visit);

// The ids in one worker's share of the input.
struct IdSpread {
  std::uint64_t least = UINT64_MAX;
  std::uint64_t greatest = 0;
  std::uint64_t uses = 0;
};

// A vertex with this many arcs, in either direction, is a hub.
std::uint64_t least_hub_degree(const BuildContext& context);

// Checks the weights, and fills in the graph's splitters, digest and heaviest weight. The result is
// by worker.
std::vector<IdSpread> survey_input(const BuildContext& context);

// Fills in the graph's numbering and ids, and leaves the length of each row in its `starts`. The
// result is by worker, and maps each id in its share of the input to one more than its vertex.
std::vector<IdTable> number_vertices(const BuildContext& context,
                                     const std::vector<IdSpread>& spreads);

// Fills in the graph's arcs in one direction.
void place_arcs(const BuildContext& context, const std::vector<IdTable>& vertices, bool inward);

}  // namespace hmr::detail
