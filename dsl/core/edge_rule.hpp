// What edge_map does along one arc, and the steps by which a GPU does that for a row of arcs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/abi/bitmap.hpp>
#include <hmr/core/reducers.hpp>
#include <hmr/core/span.hpp>

namespace hmr {

// The arc along which a message goes, from one hmr::Vertex to another.
struct Arc {
  std::uint64_t from;
  std::uint64_t to;
  double weight;
};

namespace detail {

// The value of a source, where messages are made from the arc alone.
enum class NoValue : std::uint8_t {};

struct AlwaysOpen : MovesFields {
  template <class T>
  HMR_PORTABLE bool operator()(const T& /*value*/) const {
    return true;
  }
};

// Whether a search has not reached a vertex yet.
struct IsGreatestLevel : MovesFields {
  HMR_PORTABLE bool operator()(std::int64_t level) const { return level == INT64_MAX; }
};

// The same message along every arc.
template <class T>
struct SameMessage : MovesFields {
  T value;

  HMR_PORTABLE T operator()(const Arc& /*arc*/) const { return value; }
  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(value); }
  template <class Writer>
  void write_captures(Writer& out) const {
    write_wire(out, value);
  }
};

// A lambda of edge_map may leave out its last parameter, and the first two say which ones it has.
// `Selects` says that combining two values picks one of them.
template <bool MessageTakesArc, bool OpenTakesWeight, bool Selects>
struct EdgeRuleShape {
  // Whether more messages may matter after those in `sum`, which does not include the target's
  // value. Only a sum that was selected is such a value: a sum of -1 is no degree.
  template <class Open, class T>
  HMR_PORTABLE static bool wants_more(const Open& f, const T& sum, double weight) {
    return !Selects || is_open(f, sum, weight);
  }

  template <class T, class Message, class S>
  HMR_PORTABLE static T message(const Message& f, const S& source, const Arc& arc) {
    if constexpr (std::is_same_v<S, NoValue>) {
      return detail::call_as<T>(f, arc);
    } else if constexpr (MessageTakesArc) {
      return detail::call_as<T>(f, source, arc);
    } else {
      return detail::call_as<T>(f, source);
    }
  }

  template <class Open, class T>
  HMR_PORTABLE static bool is_open(const Open& f, const T& value, double weight) {
    if constexpr (OpenTakesWeight) {
      return f(value, weight);
    } else {
      return f(value);
    }
  }
};

// A vertex, and the far ends and the weights of some of the arcs that lead to it. There are no
// weights if the graph has none.
using ArcChunk = std::tuple<std::uint64_t, Span<std::uint32_t>, Span<double>>;

// A step that only holds a lambda for the PullChunk after it.
template <class Before, class F, class U>
struct HoldLambda {
  static constexpr const char* kName = "edge_map";
  static constexpr StepTraits kTraits = Before::kTraits;
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    before.push(record, next);
  }
};

// Combines the messages along an ArcChunk, and pairs the result with its vertex. The two steps
// before it hold the message's lambda and the combining one, and `f` says whether a value is open.
template <class Before, class F, class Shape, class S, class T>
struct PullChunk {
  static constexpr const char* kName = "edge_map";
  static constexpr StepTraits kTraits =
      Before::kTraits.then(Yield::kAtMostOne, StepTraits::kChangesKeys);
  Before before;
  F f;
  // Bitmaps of the frontier and of the open vertices, each of which is empty if it would have all,
  // the sources' values, and the limit on weights, which is negative if there is none.
  std::tuple<Span<std::uint64_t>, Span<std::uint64_t>, Span<S>, double> argument;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    const auto& [frontier, open, sources, limit] = argument;
    const auto& [to, ends, weights] = record;
    const auto has = [](Span<std::uint64_t> bits, std::uint64_t vertex) {
      return bits.empty() || has_bit(bits.data(), vertex);
    };
    if (!has(open, to)) return;
    bool has_message = false;
    T sum{};
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const Arc arc{ends[i], to, weights.empty() ? 1 : weights[i]};
      if (limit >= 0 && arc.weight >= limit) break;
      if (has_message && !Shape::wants_more(f, sum, arc.weight)) break;
      if (!has(frontier, arc.from)) continue;
      const S source = sources.empty() ? S{} : sources[arc.from];
      const T message = Shape::template message<T>(before.before.f, source, arc);
      sum = has_message ? detail::call_as<T>(before.f, sum, message) : message;
      has_message = true;
    }
    if (has_message) next(std::pair<std::uint64_t, T>(to, sum));
  }
};

}  // namespace detail
}  // namespace hmr
