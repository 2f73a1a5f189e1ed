// Steps along the arcs of a frontier, after Ligra and Gemini. Both calls are actions.
#pragma once

#include <cstdint>
#include <utility>

#include <hmr/graph/pull_on_gpus.hpp>
#include <hmr/runtime/direction.hpp>

namespace hmr {
namespace detail {

template <class S, class T, class Message, class Combine, class Open>
EdgeStep<S, T, Message, Combine, Open> make_edge_step(const FrontierArcs& arcs, const Call& call,
                                                      const VertexMap<S>* sources,
                                                      VertexMap<T>& targets, Message message,
                                                      Combine combine, Open is_open) {
  const GraphData& graph = data_of(arcs.frontier().graph());
  return {graph,
          call,
          set_of(arcs.frontier()),
          arcs.is_backward(),
          arcs.limit(),
          sources != nullptr ? VertexAccess::cells_of(*sources, graph) : nullptr,
          VertexAccess::cells_of(targets, graph),
          std::move(message),
          std::move(combine),
          std::move(is_open)};
}

template <class Step>
Frontier run_edge_step(const Graph& graph, const Step& step) {
  constexpr bool kIsPortable = GpuPull<Step>::kIsPortable;
  const EdgeStepTraits traits{step.is_backward, Step::kHasSources ? sizeof(typename Step::S) : 0,
                              Step::kCanClose, Step::kCanClose && !Step::kTakesWeight, kIsPortable};
  const auto is_open = [&step](const SampledArc& arc) {
    return (!step.limit || arc.weight < *step.limit) &&
           step.is_open(step.targets[arc.near - step.graph.here.first].value, arc.weight);
  };
  const Direction direction =
      choose_direction(step.graph, step.call, step.frontier, traits, is_open);
  if constexpr (kIsPortable) {
    if (direction == Direction::kPullOnGpus) {
      return Frontier(graph, GpuPull<Step>::run(graph.context(), step));
    }
  }
  if (direction == Direction::kPull) return Frontier(graph, Pull<Step>(step).run());
  return Frontier(graph, Push<Step>(step, direction == Direction::kPushAlone).run());
}

template <class S, class T, class Message, class Combine, class Open>
Frontier map_edges(const FrontierArcs& arcs, const VertexMap<S>* sources, VertexMap<T>& targets,
                   Message message, Combine combine, Open is_open, SourceLine line) {
  if constexpr (check_edge_step<S, T, Message, Combine, Open>()) {
    return run_edge_step(
        arcs.frontier().graph(),
        make_edge_step(arcs, {"edge_map", line}, sources, targets, std::move(message),
                       std::move(combine), std::move(is_open)));
  } else {
    return arcs.frontier();
  }
}

}  // namespace detail

// Sends `message(Arc)` along each arc, and sets the value at its end to `combine(value, message)`
// if `is_open(value)`. Returns the vertices whose values have changed.
template <class T, class Message, class Combine, class Open = detail::AlwaysOpen>
  requires(!detail::kIsA<Message, VertexMap>)
Frontier edge_map(const FrontierArcs& arcs, VertexMap<T>& targets, Message message, Combine combine,
                  Open is_open = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::map_edges<detail::NoValue>(arcs, nullptr, targets, std::move(message),
                                            std::move(combine), std::move(is_open), line);
}

// The same with `message(value[, Arc])`, for the value that the arc's start had in `sources` before
// the call. The two maps may be one.
template <class S, class T, class Message, class Combine, class Open = detail::AlwaysOpen>
Frontier edge_map(const FrontierArcs& arcs, const VertexMap<S>& sources, VertexMap<T>& targets,
                  Message message, Combine combine, Open is_open = {},
                  detail::SourceLine line = detail::SourceLine::here()) {
  return detail::map_edges(arcs, &sources, targets, std::move(message), std::move(combine),
                           std::move(is_open), line);
}

struct Propagation {
  Frontier reached;     // the vertices of the frontier, and all that have changed
  std::uint64_t sends;  // how often a vertex has sent along its arcs
};

// Like edge_map over one map, but a vertex that changes to a value for which `is_due(value)` holds
// goes on to send at once, without waiting for other workers. It ends when no more are due.
template <class T, class Message, class Combine, class Due>
Propagation propagate(const FrontierArcs& arcs, VertexMap<T>& values, Message message,
                      Combine combine, Due is_due,
                      detail::SourceLine line = detail::SourceLine::here()) {
  static_assert(std::is_invocable_r_v<bool, const Due&, const T&>,
                "propagate: the third lambda must take a value and return bool");
  static_assert(detail::check_edge_step<T, T, Message, Combine, detail::AlwaysOpen>());
  // A vertex that is due leads to many more, so a smaller frontier is worth an epoch.
  constexpr std::uint64_t kArcsPerVertex = 16;
  const Frontier& frontier = arcs.frontier();
  const auto step =
      detail::make_edge_step(arcs, {"propagate", line}, &values, values, std::move(message),
                             std::move(combine), detail::AlwaysOpen());
  detail::Push push(step, detail::is_small_step(step.graph, kArcsPerVertex * frontier.size()),
                    std::move(is_due));
  Frontier reached(frontier.graph(), push.run());
  return {std::move(reached),
          frontier.size() + frontier.graph().context().all_reduce(push.later_sends(), plus, line)};
}

}  // namespace hmr
