// The arguments and helpers that the steps of building a graph share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hmr/runtime/graph.hpp>

#include "exec/engine.hpp"

namespace hmr::detail {

struct BuildContext {
  EnginePtr engine;
  Call call;
  GraphOptions options;
  Rows edges;
  Rows vertices;

  [[nodiscard]] const Routes& routes() const { return engine->message_runtime().routes(); }

  void epoch(const std::function<void(const WorkerInfo&)>& body) const {
    run_epoch(*engine, call, body);
  }

  // Opens a mailbox that calls `handle(worker, message)`.
  template <class T, class Handle>
  [[nodiscard]] RawMailbox mailbox(Handle handle) const {
    RawMailbox box(engine, typeid(T), sizeof(T), call.line);
    box.set_handler([handle](const WorkerInfo& info, std::span<const std::byte> parcel) {
      for (const T& message : plain_messages<T>(parcel)) handle(info, message);
    });
    return box;
  }

  // Collective. Adds up all ranks' counts elementwise.
  [[nodiscard]] std::vector<std::uint64_t> sum(const std::vector<std::uint64_t>& mine) const {
    using Counts = std::vector<std::uint64_t>;
    const Buffers total = all_reduce(engine->channel(), [&](const std::vector<Buffers>& children) {
      Counts sums = mine;
      for (const Buffers& child : children) {
        std::ranges::transform(sums, unpack<Counts>(child.front()), sums.begin(), std::plus());
      }
      return Buffers{pack(std::move(sums))};
    });
    return unpack<Counts>(total.front());
  }
};

// The two ends of each edge in a worker's share of them.
using Ends = std::vector<std::pair<Vertex, Vertex>>;

template <class T>
T value_at(const BatchView& batch, std::size_t column, std::size_t row) {
  return reinterpret_cast<const T*>(batch.columns[column].values)[row];
}

// Collective. Fills in the graph's numbering and its parts' ids. The result is by worker.
std::vector<Ends> number_vertices(const BuildContext& context, GraphData& graph);

// Collective. Fills in the parts' rows, and the counts that depend on them.
void place_arcs(const BuildContext& context, const std::vector<Ends>& ends, GraphData& graph);

}  // namespace hmr::detail
