// Values of a graph's vertices: kept by their owners, or copied to every rank.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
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

// One more than the greatest vertex of the workers up to and including `last`.
inline std::size_t vertex_bound(const Graph& graph, std::size_t last) {
  const Numbering& numbering = data_of(graph).numbering;
  return std::size_t{numbering.first_of(last)} + numbering.vertices[last];
}

}  // namespace detail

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
 public:
  explicit VertexMap(Graph graph, const T& initial = T())
      : graph_(std::move(graph)),
        first_worker_(graph_.context().first_worker_of(graph_.context().rank())),
        first_(detail::data_of(graph_).numbering.first_of(first_worker_)),
        cells_(detail::vertex_bound(graph_, first_worker_ + parts() - 1) - first_, {initial}),
        views_(make_views()) {}
  VertexMap(const VertexMap& other)
      : graph_(other.graph_),
        first_worker_(other.first_worker_),
        first_(other.first_),
        cells_(other.cells_),
        views_(make_views()) {}
  VertexMap(VertexMap&&) noexcept = default;
  VertexMap& operator=(const VertexMap& other) {
    if (this != &other) *this = VertexMap(other);
    return *this;
  }
  VertexMap& operator=(VertexMap&&) noexcept = default;
  ~VertexMap() = default;

  T& operator[](Vertex vertex) { return views_[detail::worker_of_thread][vertex]; }
  const T& operator[](Vertex vertex) const { return views_[detail::worker_of_thread][vertex]; }

  // Returns a view that is faster in a loop, since it looks up the worker's range only once.
  [[nodiscard]] OwnedValues<T> of(const Worker& me) { return views_[me.index() + 1]; }
  [[nodiscard]] OwnedValues<const T> of(const Worker& me) const {
    const OwnedValues<T>& view = views_[me.index() + 1];
    return {view.numbering_, view.cells_, view.first_, view.size_};
  }

  // Returns a snapshot that pairs each vertex's id with its value.
  [[nodiscard]] Dataset<std::pair<std::uint64_t, T>> to_dataset() const {
    std::vector<std::pair<std::uint64_t, T>> mine;
    for (std::size_t index = 0; index < parts(); ++index) {
      const GraphPart part(detail::data_of(graph_), index);
      for (const Vertex vertex : part) mine.emplace_back(part.id(vertex), (*this)[vertex]);
    }
    return graph_.context().from_local(mine);
  }

 private:
  [[nodiscard]] std::size_t parts() const { return detail::data_of(graph_).parts.size(); }

  [[nodiscard]] std::vector<OwnedValues<T>> make_views() {
    const detail::Numbering& numbering = detail::data_of(graph_).numbering;
    std::vector<OwnedValues<T>> views;
    views.push_back({&numbering, cells_.data(), first_, static_cast<Vertex>(cells_.size())});
    for (std::size_t worker = first_worker_; worker < first_worker_ + parts(); ++worker) {
      const Vertex first = numbering.first_of(worker);
      views.push_back(
          {&numbering, cells_.data() + (first - first_), first, numbering.vertices[worker]});
    }
    return views;
  }

  Graph graph_;
  std::size_t first_worker_;
  Vertex first_;
  std::vector<detail::VertexCell<T>> cells_;
  std::vector<OwnedValues<T>>
      views_;  // by detail::worker_of_thread: the rank's, then each worker's
};

// A copy of all vertices' values on every rank, which all its workers may read.
template <class T>
class VertexReplica {
  static_assert(detail::is_plain_message<T>(),
                "VertexReplica<T>: T must be trivially copyable, and hold no view");

 public:
  explicit VertexReplica(Graph graph)
      : graph_(std::move(graph)),
        cells_(detail::vertex_bound(graph_, graph_.context().workers() - 1)) {}

  const T& operator[](Vertex vertex) const { return cells_[vertex].value; }

  // This is collective. Each vertex's owner computes `value_of(const GraphPart&, Vertex)`.
  template <class ValueOf>
  void assign(const ValueOf& value_of, detail::SourceLine line = detail::SourceLine::here()) {
    const auto fill = [&](Worker& me) {
      const GraphPart part = graph_.part(me);
      for (const Vertex vertex : part) cells_[vertex].value = value_of(part, vertex);
    };
    graph_.context().epoch(fill, line);
    detail::share_vertex_values(*detail::engine_of(graph_.context()), {"assign", line},
                                detail::data_of(graph_).numbering, sizeof(T) * CHAR_BIT,
                                cells_.data());
  }

 private:
  Graph graph_;
  std::vector<detail::VertexCell<T>> cells_;
};

// Like VertexReplica, but with one bit for each vertex.
class VertexBitmap {
  static constexpr std::size_t kBits = 64;

 public:
  explicit VertexBitmap(Graph graph)
      : graph_(std::move(graph)),
        words_(detail::vertex_bound(graph_, graph_.context().workers() - 1) / kBits + 1) {}

  bool operator[](Vertex vertex) const {
    return (words_[vertex / kBits] >> vertex % kBits & 1) != 0;
  }

  template <class IsSet>
  void assign(const IsSet& is_set, detail::SourceLine line = detail::SourceLine::here()) {
    const auto fill = [&](Worker& me) {
      const GraphPart part = graph_.part(me);
      const std::size_t end = *part.end();
      for (std::size_t first = *part.begin(); first < end; first += kBits) {
        // Each bit is shifted in from the top, which avoids a shift by a variable count.
        const auto stop = static_cast<Vertex>(std::min(first + kBits, end));
        std::uint64_t word = 0;
        for (auto vertex = static_cast<Vertex>(first); vertex != stop; ++vertex) {
          const bool value = is_set(part, vertex);
          word = word >> 1 | std::uint64_t{value} << (kBits - 1);
        }
        words_[first / kBits] = word >> (first + kBits - stop);
      }
    };
    graph_.context().epoch(fill, line);
    detail::share_vertex_values(*detail::engine_of(graph_.context()), {"assign", line},
                                detail::data_of(graph_).numbering, 1, words_.data());
  }

 private:
  Graph graph_;
  std::vector<std::uint64_t> words_;
};

}  // namespace hmr
