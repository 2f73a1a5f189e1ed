// Shortest paths by delta-stepping, after Meyer and Sanders (2003). A bucket is the vertices within
// delta of the nearest one that is not settled. Their light arcs may lead back into the bucket, and
// each worker follows those for as long as it can. The heavy arcs are then relaxed once.
#include <algorithm>
#include <cmath>
#include <limits>

#include <hmr/graph/algorithms.hpp>

namespace hmr::detail {
namespace {

using graph::PathEnd;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A label is a distance, or a PathEnd.
double distance_of(double label) { return label; }
double distance_of(const PathEnd& label) { return label.distance; }
double extended(double label, const Arc& arc) { return label + arc.weight; }
PathEnd extended(const PathEnd& label, const Arc& arc) {
  return {label.distance + arc.weight, arc.from};
}

// Narrow buckets need many steps, and wide ones relax arcs repeatedly. This estimates their width
// from the graph's weights, and then adapts it to what each bucket has cost.
class BucketWidth {
 public:
  // The first estimate is a weight below which the vertex of a typical arc has only a few arcs. It
  // is a geometric mean, which outliers hardly affect.
  BucketWidth(const Graph& graph, SourceLine line) : graph_(data_of(graph)) {
    constexpr double kLightArcs = 4;
    std::pair<double, double> logarithms;  // their sum and their number
    for (const SampledArc& arc : graph_.out.samples) {
      if (std::isnormal(arc.lightest)) logarithms = plus(logarithms, {std::log(arc.lightest), 1});
    }
    const auto [sum, count] = graph.context().all_reduce(logarithms, plus, line);
    delta_ = count == 0 ? 1 : kLightArcs * std::exp(sum / count);
  }

  // Delta must be large enough that adding it to `floor` does not round it away.
  double above(double floor) {
    return delta_ = std::max({delta_, floor * 0x1p-50, std::numeric_limits<double>::min()});
  }

  // All three are counts of vertices.
  void adapt(std::uint64_t sends, std::uint64_t settled, std::uint64_t waiting) {
    constexpr std::uint64_t kCostOfTheSteps = 512;  // for each worker
    // Wider buckets gain little, and the next one might hold a dense part of the graph whole.
    constexpr double kMostHops = 16;
    const std::uint64_t overhead = waiting / 4 + kCostOfTheSteps * graph_.numbering.owned.size();

    const std::uint64_t repeats = sends - std::min(sends, settled);
    if (repeats > 2 * overhead) {
      delta_ /= 2;
    } else if (2 * repeats < overhead && delta_ < kMostHops * graph_.heaviest) {
      delta_ *= 2;
    }
  }

 private:
  const GraphData& graph_;
  double delta_;
};

template <class Label>
void step_through_buckets(Frontier waiting, VertexMap<Label>& labels, SourceLine line) {
  const auto extend = [](const Label& label, const Arc& arc) { return extended(label, arc); };
  // A tie keeps the old parent, or arcs of no weight could close a cycle of parents.
  const auto shorter = [](const Label& old, const Label& offered) {
    return distance_of(offered) < distance_of(old) ? offered : old;
  };
  const auto distance = [&](VertexRef vertex) { return distance_of(labels[vertex]); };
  const auto least = [](double a, double b) { return std::min(a, b); };

  for (BucketWidth width(labels.graph(), line); !waiting.empty();) {
    const double floor = vertex_reduce(waiting, kInfinity, distance, least, line);
    const double delta = width.above(floor);
    const double ceiling = floor + delta;
    const auto is_due = [=](const Label& label) { return distance_of(label) < ceiling; };
    const auto is_near = [&](VertexRef vertex) { return is_due(labels[vertex]); };
    const auto is_far = [&](VertexRef vertex) { return !is_due(labels[vertex]); };

    const Frontier due = vertex_map(waiting, is_near, line);
    const FrontierArcs light = due.lighter_than(delta);
    const auto [reached, sends] = propagate(light, labels, extend, shorter, is_due, line);
    const Frontier later = vertex_map(reached, is_far, line);
    width.adapt(sends, reached.size() - later.size(), waiting.size());
    if (light.limit()) {
      const auto may_shorten = [=](const Label& label, double weight) {
        return floor + weight < distance_of(label);
      };
      const Frontier settled = vertex_map(reached, is_near, line);
      waiting = waiting.united_with(
          edge_map(settled, labels, labels, extend, shorter, may_shorten, line), line);
    }
    waiting = vertex_map(waiting.united_with(later, line), is_far, line);
  }
}

}  // namespace
}  // namespace hmr::detail

namespace hmr::graph {

VertexMap<double> sssp(const Graph& graph, std::uint64_t source_id, detail::SourceLine line) {
  VertexMap<double> distances(graph, detail::kInfinity);
  const Frontier source = Frontier::of(graph, source_id, line);
  vertex_map(source, [&](VertexRef vertex) { distances[vertex] = 0; }, line);
  detail::step_through_buckets(source, distances, line);
  return distances;
}

VertexMap<PathEnd> shortest_paths(const Graph& graph, std::uint64_t source_id,
                                  detail::SourceLine line) {
  VertexMap<PathEnd> paths(graph);
  const Frontier source = Frontier::of(graph, source_id, line);
  vertex_map(source, [&](VertexRef vertex) { paths[vertex] = {0, vertex.vertex()}; }, line);
  detail::step_through_buckets(source, paths, line);
  return paths;
}

}  // namespace hmr::graph
