// Values of a graph's vertices: kept by their owners, or copied to every rank.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/graph/graph.hpp>

namespace hmr {
namespace detail {

// This wrapper avoids std::vector<bool>, in which workers would write to each other's words.
template <class T>
struct VertexCell {
  T value;
};

// An array that counts against the memory budget.
template <class T>
class VertexArray {
 public:
  VertexArray(const GraphData& graph, std::size_t size, const char* what, const T& initial = T())
      : engine_(graph.engine.get()),
        what_(what),
        claim_(claim_memory(*engine_, size * sizeof(T), what)),
        cells_(size, {initial}) {}
  VertexArray(const VertexArray& other)
      : engine_(other.engine_),
        what_(other.what_),
        claim_(claim_memory(*engine_, other.cells_.size() * sizeof(T), what_)),
        cells_(other.cells_) {}
  VertexArray(VertexArray&&) noexcept = default;
  VertexArray& operator=(const VertexArray& other) {
    if (this != &other) *this = VertexArray(other);
    return *this;
  }
  VertexArray& operator=(VertexArray&&) noexcept = default;
  ~VertexArray() = default;

  T& operator[](std::size_t index) { return cells_[index].value; }
  const T& operator[](std::size_t index) const { return cells_[index].value; }
  [[nodiscard]] VertexCell<T>* data() { return cells_.data(); }
  [[nodiscard]] const VertexCell<T>* data() const { return cells_.data(); }

 private:
  const Engine* engine_;
  const char* what_;
  std::shared_ptr<const void> claim_;
  std::conditional_t<alignof(T) <= 64, LargeVector<VertexCell<T>>, std::vector<VertexCell<T>>>
      cells_;
};

struct VertexAccess;

}  // namespace detail

// A vertex in a call of vertex_map or vertex_reduce, which may use its value in any VertexMap.
class VertexRef {
 public:
  VertexRef(const detail::GraphData& graph, Vertex vertex) : graph_(&graph), vertex_(vertex) {}

  [[nodiscard]] Vertex vertex() const { return vertex_; }
  [[nodiscard]] std::uint64_t id() const { return graph_->ids[vertex_ - graph_->here.first]; }
  [[nodiscard]] std::uint64_t out_degree() const { return graph_->degree(graph_->out, vertex_); }
  [[nodiscard]] std::uint64_t in_degree() const {
    return graph_->degree(graph_->arc_set(true), vertex_);
  }

 private:
  template <class>
  friend class VertexMap;

  const detail::GraphData* graph_;
  Vertex vertex_;
};

// A view of the values of one worker's vertices in a VertexMap. Any other vertex is an error.
template <class T>
class OwnedValues {
  using Cell =
      std::conditional_t<std::is_const_v<T>, const detail::VertexCell<std::remove_const_t<T>>,
                         detail::VertexCell<T>>;

 public:
  T& operator[](Vertex vertex) const {
    const Vertex index = vertex - first_;
    if (index >= size_) [[unlikely]] {
      detail::refuse_foreign_vertex(*numbering_, vertex, "its entry of a VertexMap");
    }
    return cells_[index].value;
  }

  void fill(const T& value) const { std::fill_n(cells_, size_, Cell{value}); }

 private:
  template <class>
  friend class VertexMap;

  OwnedValues(const detail::Numbering* numbering, Cell* cells, Vertex first, Vertex size)
      : numbering_(numbering), cells_(cells), first_(first), size_(size) {}

  const detail::Numbering* numbering_;
  Cell* cells_;
  Vertex first_;
  Vertex size_;
};

// A value for each vertex, stored on its owner. In an epoch, a worker may use the values of the
// vertices that it owns. Between epochs, the program may use those of its rank. Any other vertex is
// an error.
template <class T>
class VertexMap {
  using Entry = std::pair<std::uint64_t, T>;

 public:
  explicit VertexMap(Graph graph, const T& initial = T())
      : graph_(std::move(graph)),
        cells_(data(), data().here.size, "a VertexMap", initial),
        views_(make_views()) {}
  VertexMap(const VertexMap& other)
      : graph_(other.graph_), cells_(other.cells_), views_(make_views()) {}
  VertexMap(VertexMap&&) noexcept = default;
  VertexMap& operator=(const VertexMap& other) {
    if (this != &other) *this = VertexMap(other);
    return *this;
  }
  VertexMap& operator=(VertexMap&&) noexcept = default;
  ~VertexMap() = default;

  T& operator[](Vertex vertex) { return views_[detail::worker_of_thread][vertex]; }
  const T& operator[](Vertex vertex) const { return views_[detail::worker_of_thread][vertex]; }

  T& operator[](VertexRef vertex) { return cells_[offset_of(vertex)]; }
  const T& operator[](VertexRef vertex) const { return cells_[offset_of(vertex)]; }

  [[nodiscard]] const Graph& graph() const { return graph_; }

  // Returns a view that is faster in a loop, since it looks up the worker's range only once.
  [[nodiscard]] OwnedValues<T> of(const Worker& me) { return views_[me.index() + 1]; }
  [[nodiscard]] OwnedValues<const T> of(const Worker& me) const {
    const OwnedValues<T>& view = views_[me.index() + 1];
    return {view.numbering_, view.cells_, view.first_, view.size_};
  }

  // Returns a snapshot that pairs each vertex's id with its value, in ascending order of id.
  [[nodiscard]] Dataset<std::pair<std::uint64_t, T>> to_dataset() const {
    std::size_t size = 0;
    for (std::size_t index = 0; index < data().workers_here; ++index) {
      size += data().owned_by(index).size;
    }
    return Dataset<Entry>(
        detail::local_node(data().engine, {detail::kSchema<Entry>, this, size, write_entries}));
  }

  // An action that sets the values of the vertices with these ids, each of which may come once.
  void assign(const Dataset<std::pair<std::uint64_t, T>>& values,
              detail::SourceLine line = detail::SourceLine::here()) {
    VertexMap<bool> is_set(graph_);
    const auto set = [&](Worker& me, const Entry& entry) {
      const std::optional<Vertex> vertex = graph_.part(me).find(entry.first);
      if (!vertex || std::exchange(is_set[*vertex], true)) {
        detail::refuse_id({"VertexMap::assign", line}, entry.first, vertex.has_value());
      }
      (*this)[*vertex] = entry.second;
    };
    const Mailbox<Entry> entries(graph_.context(), set, line);
    const auto send = [&](Worker& me, const Entry& entry) {
      entries.send_to_worker(me, graph_.owner_of_id(entry.first), entry);
    };
    graph_.context().epoch(values, send, line);
  }

 private:
  friend detail::VertexAccess;

  [[nodiscard]] const detail::GraphData& data() const { return detail::data_of(graph_); }

  [[nodiscard]] std::size_t offset_of(VertexRef vertex) const {
    if (vertex.graph_ != &data()) detail::refuse_other_graph();
    return vertex.vertex_ - vertex.graph_->here.first;
  }

  // Appends the rank's entries from `begin` to `end`, which are counted in ascending order of id.
  static void write_entries(const void* map, std::size_t begin, std::size_t end,
                            detail::Output& out) {
    const auto& values = *static_cast<const VertexMap*>(map);
    const detail::GraphData& graph = values.data();
    for (std::size_t index = 0, before = 0; before < end; ++index) {
      const detail::VertexRange owned = graph.owned_by(index);
      const Vertex start = owned.first - graph.here.first;
      for (; begin < std::min<std::size_t>(end, before + owned.size); ++begin) {
        const Vertex offset = start + graph.by_id[start + begin - before];
        detail::write_row<Entry>(out, 0, Entry(graph.ids[offset], values.cells_[offset]));
      }
      before += owned.size;
    }
  }

  [[nodiscard]] std::vector<OwnedValues<T>> make_views() {
    const detail::GraphData& graph = data();
    const auto view_of = [&](detail::VertexRange range) {
      return OwnedValues<T>(&graph.numbering, cells_.data() + (range.first - graph.here.first),
                            range.first, range.size);
    };
    std::vector<OwnedValues<T>> views{view_of(graph.here)};
    for (std::size_t index = 0; index < graph.workers_here; ++index) {
      views.push_back(view_of(graph.owned_by(index)));
    }
    return views;
  }

  Graph graph_;
  detail::VertexArray<T> cells_;
  // By detail::worker_of_thread: the rank's view, and then each worker's.
  std::vector<OwnedValues<T>> views_;
};

// The values of a rank's vertices as one array, for the steps of vertex_map and edge_map.
struct detail::VertexAccess {
  template <class Map>
  static auto* cells_of(Map& map, const GraphData& graph) {
    if (&map.data() != &graph) refuse_other_graph();
    return map.cells_.data();
  }
};

// A copy of all vertices' values on every rank, which all its workers may read.
template <class T>
class VertexReplica {
  static_assert(detail::is_plain_message<T>(),
                "VertexReplica<T>: T must be trivially copyable, and hold no view");

 public:
  explicit VertexReplica(Graph graph)
      : graph_(std::move(graph)),
        cells_(detail::data_of(graph_), detail::data_of(graph_).numbering.bound(),
               "a VertexReplica") {}

  const T& operator[](Vertex vertex) const { return cells_[vertex]; }

  // This is collective. Each vertex's owner computes `value_of(const GraphPart&, Vertex)`, which
  // must not read another vertex's value from this replica.
  template <class ValueOf>
  void assign(const ValueOf& value_of, detail::SourceLine line = detail::SourceLine::here()) {
    const auto fill = [&](Worker& me) {
      const GraphPart part = graph_.part(me);
      for (const Vertex vertex : part) cells_[vertex] = value_of(part, vertex);
    };
    graph_.context().epoch(fill, line);
    detail::share_vertex_values(detail::data_of(graph_), {"assign", line}, sizeof(T) * CHAR_BIT,
                                cells_.data());
  }

 private:
  Graph graph_;
  detail::VertexArray<T> cells_;
};

// Like VertexReplica, but with one bit for each vertex.
class VertexBitmap {
  static constexpr std::size_t kBits = 64;

 public:
  explicit VertexBitmap(Graph graph)
      : graph_(std::move(graph)),
        words_(detail::data_of(graph_), detail::data_of(graph_).numbering.bound() / kBits,
               "a VertexBitmap") {}

  bool operator[](Vertex vertex) const {
    return (words_[vertex / kBits] >> vertex % kBits & 1) != 0;
  }

  template <class IsSet>
  void assign(const IsSet& is_set, detail::SourceLine line = detail::SourceLine::here()) {
    const auto fill = [&](Worker& me) {
      const GraphPart part = graph_.part(me);
      const Vertex end = *part.end();
      for (Vertex first = *part.begin(); first < end; first += kBits) {
        // Each bit is shifted in from the top, which avoids a shift by a variable count.
        const Vertex stop = std::min(first + kBits, end);
        std::uint64_t word = 0;
        for (Vertex vertex = first; vertex != stop; ++vertex) {
          const bool value = is_set(part, vertex);
          word = word >> 1 | std::uint64_t{value} << (kBits - 1);
        }
        words_[first / kBits] = word >> (first + kBits - stop);
      }
    };
    graph_.context().epoch(fill, line);
    detail::share_vertex_values(detail::data_of(graph_), {"assign", line}, 1, words_.data());
  }

 private:
  Graph graph_;
  detail::VertexArray<std::uint64_t> words_;
};

}  // namespace hmr
