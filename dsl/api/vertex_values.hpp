// Values of a graph's vertices: kept by their owners, or copied to every rank.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/api/graph.hpp>

namespace hmr {
namespace detail {

// In a std::vector<bool>, workers would write to each other's words.
template <class T>
struct VertexCell {
  T value;
};

// One more than the greatest vertex of the workers up to and with `last`.
inline std::size_t vertex_bound(const Graph& graph, std::size_t last) {
  const Numbering& numbering = data_of(graph).numbering;
  return std::size_t{numbering.first_of(last)} + numbering.vertices[last];
}

}  // namespace detail

// In an epoch, a worker may use the values of the vertices that it owns. Between epochs, the
// program may use those of its rank. Any other vertex is an error.
template <class T>
class VertexMap {
 public:
  explicit VertexMap(Graph graph, const T& initial = T())
      : graph_(std::move(graph)),
        first_worker_(graph_.context().first_worker_of(graph_.context().rank())),
        first_(detail::data_of(graph_).numbering.first_of(first_worker_)),
        cells_(detail::vertex_bound(graph_, first_worker_ + parts() - 1) - first_, {initial}),
        usable_{{0, cells_.size()}} {
    const detail::Numbering& numbering = detail::data_of(graph_).numbering;
    for (std::size_t worker = first_worker_; worker < first_worker_ + parts(); ++worker) {
      usable_.push_back({numbering.first_of(worker) - first_, numbering.vertices[worker]});
    }
  }

  T& operator[](Vertex vertex) { return cells_[cell_of(vertex)].value; }
  const T& operator[](Vertex vertex) const { return cells_[cell_of(vertex)].value; }

  // Each vertex's id with its value, as they are now.
  [[nodiscard]] Dataset<std::pair<std::uint64_t, T>> to_dataset() const {
    std::vector<std::pair<std::uint64_t, T>> mine;
    for (std::size_t index = 0; index < parts(); ++index) {
      const GraphPart part(detail::data_of(graph_), first_worker_ + index, index);
      for (const Vertex vertex : part) mine.emplace_back(part.id(vertex), (*this)[vertex]);
    }
    return graph_.context().from_local(mine);
  }

 private:
  struct Cells {
    std::size_t first;
    std::size_t count;
  };

  [[nodiscard]] std::size_t parts() const { return detail::data_of(graph_).parts.size(); }

  [[nodiscard]] std::size_t cell_of(Vertex vertex) const {
    const std::size_t cell = vertex - first_;
    const Cells& usable = usable_[detail::worker_of_thread];
    if (cell - usable.first >= usable.count) [[unlikely]] {
      detail::refuse_foreign_vertex(detail::data_of(graph_).numbering, vertex,
                                    "its entry of a VertexMap");
    }
    return cell;
  }

  Graph graph_;
  std::size_t first_worker_;
  std::size_t first_;
  std::vector<detail::VertexCell<T>> cells_;
  std::vector<Cells> usable_;  // by detail::worker_of_thread
};

// Every rank has the values of all vertices, for all its workers to read.
template <class T>
class VertexReplica {
  static_assert(detail::is_plain_message<T>(),
                "VertexReplica<T>: T must be trivially copyable, and hold no view");

 public:
  explicit VertexReplica(Graph graph)
      : graph_(std::move(graph)),
        cells_(detail::vertex_bound(graph_, graph_.context().workers() - 1)) {}

  const T& operator[](Vertex vertex) const { return cells_[vertex].value; }

  // All ranks call it together. Each owner gives `value_of(const GraphPart&, Vertex)`.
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

// The same, with one bit for each vertex.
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
        std::uint64_t word = 0;
        for (std::size_t bit = 0; bit < kBits && first + bit < end; ++bit) {
          const bool value = is_set(part, static_cast<Vertex>(first + bit));
          word |= std::uint64_t{value} << bit;
        }
        words_[first / kBits] = word;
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
