// The arguments of one call of edge_map, which its ways of running share.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <type_traits>

#include <hmr/core/edge_rule.hpp>
#include <hmr/graph/frontier.hpp>

namespace hmr::detail {

template <class T>
concept PlainValue =
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

template <class Source, class Target, class Message, class Combine, class Open>
struct EdgeStep {
  using S = Source;
  using T = Target;
  static constexpr bool kHasSources = !std::is_same_v<S, NoValue>;
  static constexpr bool kCanClose = !std::is_same_v<Open, AlwaysOpen>;
  static constexpr bool kTakesArc = std::is_invocable_v<const Message&, const S&, const Arc&>;
  static constexpr bool kTakesWeight = std::is_invocable_v<const Open&, const T&, double>;
  using Shape = EdgeRuleShape<kTakesArc, kTakesWeight, kIsA<Combine, Extreme>>;

  const GraphData& graph;
  Call call;
  const VertexSet& frontier;
  bool is_backward;
  std::optional<double> limit;
  // Both are by offset in the rank. `sources` is null unless kHasSources.
  const VertexCell<S>* sources;
  VertexCell<T>* targets;
  Message message_of;
  Combine combiner;
  Open opens;

  [[nodiscard]] T message(const S& source, const Arc& arc) const {
    return Shape::template message<T>(message_of, source, arc);
  }
  [[nodiscard]] T combine(const T& a, const T& b) const {
    return detail::call_as<T>(combiner, a, b);
  }
  // Whether an arc of this weight, or a heavier one, may change the value.
  [[nodiscard]] bool is_open(const T& value, double weight = 0) const {
    return Shape::is_open(opens, value, weight);
  }
  [[nodiscard]] Arcs arcs_in(const Adjacency& rows, std::size_t row) const {
    const Arcs arcs(rows, row);
    return limit ? arcs.lighter_than(*limit) : arcs;
  }
  // Whether the step may change the values that its messages are made from.
  [[nodiscard]] bool is_in_place() const { return static_cast<const void*>(sources) == targets; }
};

// Returns whether the arguments fit, so that a mistake gives one message.
template <class S, class T, class Message, class Combine, class Open>
constexpr bool check_edge_step() {
  constexpr bool kValuesFit = PlainValue<S> && PlainValue<T> && std::equality_comparable<T>;
  static_assert(kValuesFit, "edge_map: the values must be trivially copyable, and have ==");
  constexpr bool kMessageFits =
      std::is_same_v<S, NoValue> ? std::is_invocable_r_v<T, const Message&, const Arc&>
                                 : std::is_invocable_r_v<T, const Message&, const S&, const Arc&> ||
                                       std::is_invocable_r_v<T, const Message&, const S&>;
  static_assert(kMessageFits,
                "edge_map: the first lambda must take the source's value if there are sources, and "
                "then an hmr::Arc, and return a value of the targets' type");
  constexpr bool kCombineFits = std::is_invocable_r_v<T, const Combine&, const T&, const T&>;
  static_assert(
      kCombineFits,
      "edge_map: the second lambda must take two values of the targets' type and return one");
  constexpr bool kOpenFits = std::is_invocable_r_v<bool, const Open&, const T&> ||
                             std::is_invocable_r_v<bool, const Open&, const T&, double>;
  static_assert(kOpenFits, "edge_map: the third lambda must take a target's value and return bool");
  return kValuesFit && kMessageFits && kCombineFits && kOpenFits;
}

// A message and its target, or a vertex and its value.
template <class T>
struct VertexValue {
  Vertex vertex;
  T value;
};

// Opens a mailbox for a step, which calls `handle(StepWorker, messages)`.
template <class M, class Handle>
RawMailbox step_mailbox(const GraphData& graph, SourceLine line, Handle handle) {
  RawMailbox box(graph.engine, typeid(M), sizeof(M), line);
  box.set_handler(
      [&graph, line, handle](const WorkerInfo& info, std::span<const std::byte> parcel) {
        const StepWorker me{info.index, info.workers_here, graph.owned_by(info.index), &info};
        as_lambda_at(line, [&] { handle(me, plain_messages<M>(parcel)); });
      });
  return box;
}

}  // namespace hmr::detail
