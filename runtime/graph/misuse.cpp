// The errors for a vertex, an arc or a value that is used where it does not belong.
#include <fmt/core.h>

#include <hmr/runtime/error.hpp>
#include <hmr/runtime/graph.hpp>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

void require_vertex(const Numbering& numbering, Vertex vertex) {
  if (!numbering.is_vertex(vertex)) {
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

void refuse_id(const Call& call, std::uint64_t id, bool is_repeated) {
  throw Error(fmt::format("{} ({}): the id {} {}", call.name, to_string(call.line), id,
                          is_repeated ? "comes more than once" : "is not in the graph"));
}

void refuse_other_graph() {
  throw Error("a Frontier was used with a VertexMap or a Frontier of another Graph");
}

}  // namespace hmr::detail
