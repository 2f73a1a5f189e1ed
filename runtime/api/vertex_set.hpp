// The untyped side of hmr::Frontier: a set of vertices, and the steps that workers take over one.
// The functions that take a Call are collective.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include <hmr/abi/bitmap.hpp>
#include <hmr/runtime/graph.hpp>

namespace hmr::detail {

// A rank's part of a set. A small set is a list in any order, and a large one is a bitmap.
struct VertexSet {
  std::uint64_t size = 0;  // on all ranks
  std::vector<Vertex> list{};
  std::vector<std::uint64_t> bits{};  // by offset in the rank; empty if it is a list

  [[nodiscard]] bool is_dense() const { return !bits.empty(); }
};

// A worker during a step. A small step on one rank needs no epoch, and runs on the calling thread
// alone, which then owns all vertices.
struct StepWorker {
  std::size_t index;
  std::size_t count;  // of this rank's workers that take part
  VertexRange owned;
  const WorkerInfo* info;  // null if it runs alone
};

// Calls `visit(Vertex)` for a worker's share of a set. Of a bitmap, that is the vertices it owns.
template <class Visit>
void for_share_of(const VertexSet& set, const GraphData& graph, const StepWorker& me,
                  const Visit& visit) {
  const std::size_t size = set.list.size();
  for (std::size_t i = size * me.index / me.count, end = size * (me.index + 1) / me.count; i != end;
       ++i) {
    visit(set.list[i]);
  }
  if (!set.is_dense()) return;
  const std::uint64_t* word = &set.bits[(me.owned.first - graph.here.first) / kWordBits];
  for (Vertex first = me.owned.first; first < me.owned.end(); first += kWordBits) {
    for (std::uint64_t rest = *word++; rest != 0; rest &= rest - 1) {
      visit(first + std::countr_zero(rest));
    }
  }
}

// What one worker gathers during a step.
struct alignas(64) Gathered {
  std::vector<Vertex> vertices;
  std::vector<Vertex> closed;  // these cannot come twice, but may also be in some `vertices`
  std::uint64_t count = 0;     // of those that it has put in a bitmap instead
};

// Memory that the steps over one graph use in turn, so that a small step costs no more than its
// own vertices do.
struct GraphScratch {
  explicit GraphScratch(const GraphData& graph);

  // Call it first in each step that gathers vertices.
  void begin_step();
  // Returns the vertices that the workers have gathered. The set's size is that
  // of this rank's part.
  [[nodiscard]] VertexSet take_gathered(const GraphData& graph) const;
  // Returns at least that many bytes, which hold what an earlier step has left.
  std::byte* replica_of(const GraphData& graph, std::size_t bytes);

  std::vector<Gathered> gathered;  // by worker
  // By offset in the rank, the last step that has gathered each vertex. So none need be cleared.
  LargeVector<std::uint16_t> stamps;
  std::uint16_t step = 0;

  // A worker of another rank that needs the values of the 64 vertices from `first` on.
  struct Subscription {
    Vertex first;
    std::uint64_t worker;
  };
  // These two are made when they are first needed, for the outward arcs and for the inward ones.
  std::vector<std::vector<Subscription>> subscriptions[2];  // by worker of this rank
  NodePtr rows_for_gpus[2];

 private:
  std::shared_ptr<const void> claim_;
  LargeVector<std::byte> replica_;
  std::shared_ptr<const void> replica_claim_;
};

// Whether a step along about this many arcs is quicker without an epoch.
inline bool is_small_step(const GraphData& graph, std::uint64_t arcs) {
  constexpr std::uint64_t kFewArcs = 2048;
  return !graph.spans_ranks() && arcs <= kFewArcs;
}
// The same for a step that only visits vertices, each of which costs less than an arc.
inline bool is_small_visit(const GraphData& graph, std::uint64_t vertices) {
  return is_small_step(graph, vertices / 4);
}

// What a step leaves on each rank, and how the ranks' results are combined in place.
struct StepTotal {
  void* value;
  std::size_t bytes;
  std::function<void()> compute;  // called once this rank's workers are done
  void (*combine)(const void* context, void* value, const void* other);
  const void* context = nullptr;
};

// Returns a total that adds up the ranks' `counts`.
template <std::size_t N>
StepTotal sums_of(std::uint64_t (&counts)[N], std::function<void()> compute) {
  return {counts, sizeof(counts), std::move(compute),
          [](const void*, void* sums, const void* more) {
            for (std::size_t i = 0; i < N; ++i) {
              static_cast<std::uint64_t*>(sums)[i] += static_cast<const std::uint64_t*>(more)[i];
            }
          }};
}

// Runs `body` on every worker as an epoch, or else alone. `total` may be null.
void run_step(const GraphData& graph, const Call& call, bool runs_alone,
              const std::function<void(const StepWorker&)>& body, const StepTotal* total = nullptr);

// Runs a step whose workers put vertices in the scratch's `gathered`, and returns those. If `bits`
// is not null, they set its bits instead, and only count the vertices in `gathered`.
VertexSet gather_in_step(const GraphData& graph, const Call& call, bool runs_alone,
                         const std::function<void(const StepWorker&)>& body,
                         std::vector<std::uint64_t>* bits = nullptr);

// Gives a set whose size is known the form that suits it.
void choose_form(const GraphData& graph, VertexSet& set);
VertexSet all_vertices(const GraphData& graph);
VertexSet unite(const GraphData& graph, const Call& call, const VertexSet& a, const VertexSet& b);

// Returns the ids of this rank's part, in ascending order.
std::vector<std::uint64_t> ids_of(const GraphData& graph, const VertexSet& set);
// Returns the vertices of a dataset of ids.
VertexSet find_ids(const GraphData& graph, const Call& call, const NodePtr& ids);
// Returns a bitmap of the set's vertices on all ranks.
std::vector<std::uint64_t> replicate(const GraphData& graph, const Call& call,
                                     const VertexSet& set);

}  // namespace hmr::detail
