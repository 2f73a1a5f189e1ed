// Breadth-first search that chooses its direction, after Beamer, Asanović and Patterson (2012).
// A small frontier sends a message along each of its arcs. For a large one it is cheaper that each
// vertex which is not reached yet looks for a parent in a bitmap, and stops at the first.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

namespace graphs {

class BreadthFirst {
 public:
  static constexpr std::uint32_t kUnreached = UINT32_MAX;

  explicit BreadthFirst(const hmr::Graph& graph)
      : cx_(graph.context()),
        graph_(graph),
        levels_(graph),
        parents_(graph),
        reached_(graph),
        frontiers_(cx_),
        offers_(cx_, [this](hmr::Worker& me, Offer offer) { take(me, offer); }),
        pushes_(graph, [this](hmr::Worker& me, hmr::Vertex vertex, bool) { push(me, vertex); }) {}

  void search(hmr::Vertex source) {
    level_ = 0;
    cx_.epoch([&](hmr::Worker& me) {
      levels_.of(me).fill(kUnreached);
      parents_.of(me).fill(hmr::kNoVertex);
      if (graph_.owner_of(source) == me.id()) take(me, {source, source});
    });
    std::uint64_t unexplored = graph_.arc_count();
    for (Size frontier = advance(); frontier.vertices != 0; frontier = advance()) {
      unexplored -= frontier.arcs_in;
      // A bottom-up step finds most parents within a few arcs, and sends no messages.
      constexpr std::uint64_t kLooksPerMessage = 16;
      if (frontier.arcs_out * kLooksPerMessage > unexplored + graph_.vertex_count()) {
        step_bottom_up();
      } else {
        step_top_down();
      }
    }
  }

  [[nodiscard]] const hmr::VertexMap<std::uint32_t>& levels() const { return levels_; }
  // The source is its own parent.
  [[nodiscard]] const hmr::VertexMap<hmr::Vertex>& parents() const { return parents_; }

 private:
  struct Offer {
    hmr::Vertex child;
    hmr::Vertex parent;
  };

  struct Size {
    std::uint64_t vertices = 0;
    std::uint64_t arcs_out = 0;
    std::uint64_t arcs_in = 0;

    Size operator+(Size other) const {
      return {vertices + other.vertices, arcs_out + other.arcs_out, arcs_in + other.arcs_in};
    }
  };

  struct Frontier {
    std::vector<hmr::Vertex> now;
    std::vector<hmr::Vertex> next;
    Size size_of_next;
  };

  void take(hmr::Worker& me, Offer offer) {
    if (levels_[offer.child] == kUnreached) reach(graph_.part(me), frontiers_[me], offer);
  }

  [[gnu::always_inline]] void reach(const hmr::GraphPart& part, Frontier& frontier, Offer offer) {
    levels_[offer.child] = level_;
    parents_[offer.child] = offer.parent;
    frontier.next.push_back(offer.child);
    frontier.size_of_next =
        frontier.size_of_next + Size{1, part.out_degree(offer.child), part.in_degree(offer.child)};
  }

  Size advance() {
    ++level_;
    Size size;
    for (Frontier& frontier : frontiers_) {
      frontier.now.swap(frontier.next);
      frontier.next.clear();
      size = size + std::exchange(frontier.size_of_next, {});
    }
    return cx_.all_reduce(size, [](Size a, Size b) { return a + b; });
  }

  void step_top_down() {
    cx_.epoch([&](hmr::Worker& me) {
      for (const hmr::Vertex vertex : frontiers_[me].now) pushes_.visit(me, vertex, true);
    });
  }

  void push(hmr::Worker& me, hmr::Vertex vertex) const {
    for (const hmr::Vertex end : graph_.part(me).out(vertex)) {
      offers_.send_to_worker(me, graph_.owner_of(end), {end, vertex});
    }
  }

  // A neighbour that was reached before the frontier would already have reached this vertex. So one
  // bitmap of reached vertices shows both which vertices need a parent and which can be one.
  void step_bottom_up() {
    const auto is_reached = [&](hmr::Vertex vertex) { return reached_[vertex]; };
    reached_.assign(
        [&](const hmr::GraphPart&, hmr::Vertex vertex) { return levels_[vertex] != kUnreached; });
    cx_.epoch([&](hmr::Worker& me) {
      const hmr::GraphPart part = graph_.part(me);
      part.for_each_row([&](hmr::Vertex vertex) __attribute__((always_inline)) {
        if (is_reached(vertex)) return;
        const hmr::Arcs arcs = part.in(vertex);
        const hmr::Vertex* parent = std::ranges::find_if(arcs, is_reached);
        if (parent == arcs.end()) return;
        if (graph_.is_hub(vertex)) {
          offers_.send_to_worker(me, graph_.owner_of(vertex), {vertex, *parent});
        } else {
          reach(part, frontiers_[me], {vertex, *parent});
        }
      });
    });
  }

  const hmr::Context& cx_;
  hmr::Graph graph_;
  hmr::VertexMap<std::uint32_t> levels_;
  hmr::VertexMap<hmr::Vertex> parents_;
  hmr::VertexBitmap reached_;
  hmr::PerWorker<Frontier> frontiers_;
  hmr::Mailbox<Offer> offers_;
  hmr::ArcVisitor<bool> pushes_;
  std::uint32_t level_ = 0;
};

}  // namespace graphs
