// One rank's part of a graph, and the untyped calls that build it. A graph is immutable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hmr/runtime/large_vector.hpp>
#include <hmr/runtime/mail.hpp>

namespace hmr {

// A graph's internal number for a vertex. Unlike a user's id it is dense, and encodes its owner.
using Vertex = std::uint32_t;
inline constexpr Vertex kNoVertex = UINT32_MAX;

struct GraphOptions {
  bool undirected = false;  // each edge also leads back
  bool weighted = false;    // keep the weights, which must not be negative
};

namespace detail {

// How the vertices are partitioned. Worker p owns the numbers from p << shift on, in descending
// order of degree, so its hubs come first. The arcs of a hub are stored by the owners of their far
// ends. All other arcs are stored by the owner of their vertex.
struct Numbering {
  unsigned shift = 0;
  std::vector<std::uint32_t> vertices;    // by worker
  std::vector<std::uint32_t> first_hubs;  // indices into `hubs`, by worker and one more
  std::vector<Vertex> hubs;
  std::vector<Vertex> ends_of_hubs{};  // by worker: the first of its vertices that is no hub

  [[nodiscard]] std::size_t owner(Vertex vertex) const { return vertex >> shift; }
  [[nodiscard]] Vertex first_of(std::size_t worker) const {
    return static_cast<Vertex>(worker << shift);
  }
  [[nodiscard]] std::size_t hub_number(Vertex hub) const {
    return first_hubs[owner(hub)] + (hub - first_of(owner(hub)));
  }
  [[nodiscard]] bool is_hub(Vertex vertex) const { return vertex < ends_of_hubs[owner(vertex)]; }
  // A worker has a row of arcs for each of its vertices, and then one for each hub.
  [[nodiscard]] std::size_t row_of(std::size_t worker, Vertex vertex) const {
    return owner(vertex) == worker ? vertex - first_of(worker)
                                   : vertices[worker] + hub_number(vertex);
  }
};

// Arcs in compressed sparse row form. Each row is sorted by weight, and then by far end.
struct Adjacency {
  LargeVector<std::uint64_t> starts;  // by row, and one more
  LargeVector<Vertex> ends;
  LargeVector<double> weights;  // empty unless the graph is weighted
};

// The vertices from `first` on.
struct VertexRange {
  Vertex first = 0;
  Vertex size = 0;

  [[nodiscard]] bool holds(Vertex vertex) const { return vertex - first < size; }
};

struct PartData {
  VertexRange owned;
  VertexRange ordinary;  // those that are not hubs
  std::vector<std::uint64_t> ids;
  std::vector<std::uint32_t> by_id;  // indices into `ids`, sorted by id
  Adjacency out;
  Adjacency in;  // empty if the graph is undirected
};

struct GraphData {
  GraphOptions options;
  Numbering numbering;
  std::uint64_t vertices = 0;
  std::uint64_t arcs = 0;
  std::uint64_t bytes = 0;  // on all ranks
  std::vector<std::uint64_t> hub_out_degrees;
  std::vector<std::uint64_t> hub_in_degrees;
  std::vector<PartData> parts;  // of this rank's workers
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

// The finalizer of SplitMix64, so that no pattern in the ids skews their owners.
constexpr std::uint64_t scramble(std::uint64_t id) {
  id = (id ^ id >> 30) * 0xbf58476d1ce4e5b9;
  id = (id ^ id >> 27) * 0x94d049bb133111eb;
  return id ^ id >> 31;
}

constexpr std::size_t owner_of_id(std::uint64_t id, std::size_t workers) {
  return (scramble(id) >> 32) * workers >> 32;
}

// Collective. `edges` are hmr::Edges. `vertices` may be null; its first column holds more ids.
std::shared_ptr<const GraphData> build_graph(const EnginePtr& engine, const NodePtr& edges,
                                             const NodePtr& vertices, GraphOptions options,
                                             SourceLine line);

// Collective. `values` has `bits` for each vertex number, and holds the values of this rank's
// vertices. This fills in those of all other ranks.
void share_vertex_values(Engine& engine, const Call& call, const Numbering& numbering,
                         std::size_t bits, void* values);

}  // namespace detail
}  // namespace hmr
