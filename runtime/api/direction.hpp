// Chooses how a step of edge_map runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include <hmr/runtime/vertex_set.hpp>

namespace hmr::detail {

enum class Direction : std::uint8_t {
  kPushAlone,  // on the calling thread
  kPush,       // each vertex of the frontier goes through its arcs
  kPull,       // each open vertex goes through the arcs that lead to it
  kPullOnGpus,
};

struct EdgeStepTraits {
  bool is_backward;
  std::size_t source_bytes;  // of a value that a message is made from, or 0
  bool can_close;            // a vertex may stop taking messages
  bool closes_at_once;       // it is likely to do so after the first
  bool is_portable;
};

// Collective. `is_open` says whether an arc could change the vertex that it leads to.
Direction choose_direction(const GraphData& graph, const Call& call, const VertexSet& frontier,
                           const EdgeStepTraits& traits,
                           const std::function<bool(const SampledArc&)>& is_open);

}  // namespace hmr::detail
