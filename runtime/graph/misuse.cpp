// The errors for a worker that uses a vertex which is not its own, or only a share of a hub's arcs.
#include <fmt/core.h>

#include <hmr/runtime/error.hpp>
#include <hmr/runtime/graph.hpp>

namespace hmr::detail {
namespace {

void require_vertex(const Numbering& numbering, Vertex vertex) {
  const std::size_t owner = numbering.owner(vertex);
  if (owner >= numbering.vertices.size() ||
      vertex - numbering.first_of(owner) >= numbering.vertices[owner]) {
    throw Error(fmt::format(
        "{} is no hmr::Vertex of this graph: Graph::find gives the vertex of an id", vertex));
  }
}

}  // namespace

void refuse_foreign_vertex(const Numbering& numbering, Vertex vertex, const char* use) {
  require_vertex(numbering, vertex);
  throw Error(
      fmt::format("vertex {} belongs to another worker, number {}, and only that one can use {}: "
                  "send it a message, or copy the values to all ranks with an hmr::VertexReplica",
                  vertex, numbering.owner(vertex), use));
}

void refuse_arcs(const Numbering& numbering, Vertex vertex) {
  require_vertex(numbering, vertex);
  if (!numbering.is_hub(vertex)) refuse_foreign_vertex(numbering, vertex, "its arcs");
  throw Error(
      fmt::format("vertex {} is a hub, whose arcs are shared among all workers, so this one has "
                  "only some of them: read them in an hmr::ArcVisitor or in for_each_row",
                  vertex));
}

}  // namespace hmr::detail
