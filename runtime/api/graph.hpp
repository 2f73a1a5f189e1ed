// One rank's part of a graph, and the untyped calls that build it. A graph is immutable, so all of
// a rank's workers may read all of it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <hmr/runtime/large_vector.hpp>
#include <hmr/runtime/mail.hpp>

namespace hmr {

// A graph's internal number for a vertex. Unlike a user's id it is dense, and tells its owner.
using Vertex = std::uint64_t;
inline constexpr Vertex kNoVertex = UINT64_MAX;

struct GraphOptions {
  bool undirected = false;  // each edge also leads back
  bool weighted = false;    // keep the weights, which must not be negative
};

namespace detail {

// The vertices from `first` on.
struct VertexRange {
  Vertex first = 0;
  Vertex size = 0;

  [[nodiscard]] bool holds(Vertex vertex) const { return vertex - first < size; }
  [[nodiscard]] Vertex end() const { return first + size; }
};

// How the vertices are partitioned. Each worker owns a range of ids, and numbers them from the
// start of a block on, with its hubs first. The arcs of a hub are stored by the owners of their far
// ends. All other arcs are stored by the owner of their vertex.
struct Numbering {
  std::vector<std::uint64_t> splitters;  // the least id of each worker but the first
  // A block has 2^shift numbers, at least 64, so that no two workers share a word of a bitmap. At
  // least one number after each worker's vertices is unused.
  unsigned shift = 0;
  std::vector<std::uint32_t> owners;    // by block, and the number of workers for all beyond
  std::vector<VertexRange> owned;       // by worker
  std::vector<Vertex> ends_of_hubs;     // by worker: the first of its vertices that is no hub
  std::vector<std::size_t> first_hubs;  // by worker: an index into `hubs`
  std::vector<Vertex> hubs;

  // It is greater than every vertex.
  [[nodiscard]] Vertex bound() const { return Vertex{owners.size() - 1} << shift; }
  [[nodiscard]] std::size_t owner(Vertex vertex) const {
    return owners[std::min<Vertex>(vertex >> shift, owners.size() - 1)];
  }
  [[nodiscard]] std::size_t owner_of_id(std::uint64_t id) const {
    return std::ranges::upper_bound(splitters, id) - splitters.begin();
  }
  [[nodiscard]] bool is_vertex(Vertex number) const {
    return number < bound() && owned[owner(number)].holds(number);
  }
  [[nodiscard]] bool is_hub(Vertex vertex) const {
    return !hubs.empty() && vertex < bound() && vertex < ends_of_hubs[owner(vertex)];
  }
  [[nodiscard]] std::size_t hub_number(Vertex hub) const {
    return first_hubs[owner(hub)] + (hub - owned[owner(hub)].first);
  }
};

// Arcs in compressed sparse row form. Each row is sorted by weight, and then by far end. The far
// ends take 32 bits each, unless the graph has too many vertices for that.
struct Adjacency {
  LargeVector<std::uint64_t> starts;  // by row, and one more
  LargeVector<std::uint32_t> narrow_ends;
  LargeVector<Vertex> wide_ends;
  LargeVector<double> weights;  // empty unless the graph is weighted

  [[nodiscard]] std::uint64_t length(std::size_t row) const {
    return starts[row + 1] - starts[row];
  }
};

struct SampledArc {
  Vertex near;
  double weight;
  double lightest;  // of the arcs of `near`
};

// The arcs of a rank in one direction: those that leave each vertex, or those that enter it.
struct ArcSet {
  Adjacency rows;                     // by a vertex's offset in the rank; a hub's row is empty
  std::vector<Adjacency> hub_shares;  // by worker of the rank, with a row for each hub
  std::vector<std::uint64_t> hub_degrees;
  std::uint64_t count = 0;          // in `rows`
  std::vector<SampledArc> samples;  // evenly spaced in `rows`
  std::uint64_t most_degree = 0;    // on any rank
};

struct GraphScratch;

struct GraphData {
  EnginePtr engine;
  GraphOptions options;
  Numbering numbering;
  bool is_wide = false;
  // These five describe the whole graph.
  std::uint64_t vertices = 0;
  std::uint64_t arcs = 0;
  std::uint64_t bytes = 0;
  std::uint64_t digest = 0;  // of the input, whatever its order and the number of ranks
  double heaviest = 1;       // the greatest weight

  std::size_t first_worker = 0;
  std::size_t workers_here = 0;
  VertexRange here;                  // the blocks of this rank's workers
  LargeVector<std::uint64_t> ids;    // by offset in `here`
  LargeVector<std::uint32_t> by_id;  // each worker's offsets in its own range, sorted by id
  ArcSet out;
  ArcSet in;  // empty if the graph is undirected
  std::shared_ptr<GraphScratch> scratch;
  std::vector<std::shared_ptr<const void>> claims;  // on the memory budget

  // `index` is the worker's index within its rank.
  [[nodiscard]] VertexRange owned_by(std::size_t index) const {
    return numbering.owned[first_worker + index];
  }
  [[nodiscard]] bool spans_ranks() const { return workers_here != numbering.owned.size(); }
  [[nodiscard]] const ArcSet& arc_set(bool inward) const {
    return inward && !options.undirected ? in : out;
  }
  // Returns the vertex with this id, if that worker has it, and otherwise kNoVertex.
  [[nodiscard]] Vertex find(std::size_t index, std::uint64_t id) const;
  // The vertex must be on this rank.
  [[nodiscard]] std::uint64_t degree(const ArcSet& set, Vertex vertex) const {
    const std::uint64_t length = set.rows.length(vertex - here.first);
    if (length != 0 || !numbering.is_hub(vertex)) return length;
    return set.hub_degrees[numbering.hub_number(vertex)];
  }
};

// While this object lives, the thread may read its share of a hub's arcs, because all workers are
// reading theirs.
class HubVisit {
 public:
  explicit HubVisit(Vertex hub) : outer_(std::exchange(current, hub)) {}
  HubVisit(const HubVisit&) = delete;
  HubVisit& operator=(const HubVisit&) = delete;
  ~HubVisit() { current = outer_; }

  static inline constinit thread_local Vertex current = kNoVertex;

 private:
  Vertex outer_;  // a handler may run during another hub's visit
};

// Throws the error for a vertex that the caller does not own. `use` is a phrase such as "its entry
// of a VertexMap".
[[noreturn]] void refuse_foreign_vertex(const Numbering& numbering, Vertex vertex, const char* use);
// Throws for the arcs of a hub outside its HubVisit, or for those of another worker's vertex.
[[noreturn]] void refuse_arcs(const Numbering& numbering, Vertex vertex);
// Throws for an id that is not in the graph, or that `call` has been given twice.
[[noreturn]] void refuse_id(const Call& call, std::uint64_t id, bool is_repeated);
// Throws for a frontier and a VertexMap, or two of either, that are not of the same graph.
[[noreturn]] void refuse_other_graph();

// Collective. `edges` are hmr::Edges. `vertices` may be null; its first column holds more ids.
std::shared_ptr<const GraphData> build_graph(const EnginePtr& engine, const NodePtr& edges,
                                             const NodePtr& vertices, GraphOptions options,
                                             SourceLine line);

// The bytes that a rank may hold, with its graphs.
std::uint64_t graph_budget(const Engine& engine);
// Counts `bytes` against the rank's memory budget for as long as the result lives, or throws if
// they do not fit. `what` names their use. Any thread may call it.
std::shared_ptr<const void> claim_memory(const Engine& engine, std::uint64_t bytes,
                                         const char* what);

// Collective. `values` has `bits` for each vertex number, and holds the values of this rank's
// vertices. This fills in those of all other ranks.
void share_vertex_values(const GraphData& graph, const Call& call, std::size_t bits, void* values);

}  // namespace detail
}  // namespace hmr
