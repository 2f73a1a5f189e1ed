// Chooses delta, the width of delta-stepping's buckets. Narrow buckets need more epochs, and wide
// ones relax arcs repeatedly. Delta is first estimated from the graph's weights, and then adapts to
// what each bucket has cost.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <hmr/hmr.hpp>

#include "totals.hpp"

namespace graphs {

struct BucketWork {
  std::uint64_t waiting = 0;  // vertices that were looked at to fill it
  std::uint64_t arcs = 0;     // of its vertices
  std::uint64_t light_offers = 0;
  std::uint64_t due = 0;  // vertices whose light arcs must be relaxed once more

  BucketWork operator+(const BucketWork& other) const {
    return {waiting + other.waiting, arcs + other.arcs, light_offers + other.light_offers,
            due + other.due};
  }
};

// Estimates the weight below which the vertex of a typical arc has only a few arcs. It uses a
// geometric mean, which outliers hardly affect.
inline double guess_delta(const hmr::Graph& graph) {
  constexpr double kLightArcs = 4;
  using Sums = std::pair<double, double>;
  const auto sums_of = [&](hmr::Worker& me) {
    const hmr::GraphPart part = graph.part(me);
    Sums sums;
    part.for_each_row([&](hmr::Vertex vertex) {
      const hmr::Arcs arcs = part.out(vertex);
      if (arcs.empty() || !std::isnormal(arcs.weight(0))) return;
      const auto count = static_cast<double>(arcs.size());
      sums = {sums.first + count * std::log(arcs.weight(0)), sums.second + count};
    });
    return sums;
  };
  const auto [logarithms, arcs] = total_of(graph.context(), sums_of, [](Sums a, Sums b) {
    return Sums(a.first + b.first, a.second + b.second);
  });
  return arcs == 0 ? 1 : kLightArcs * std::exp(logarithms / arcs);
}

inline double next_delta(double delta, const BucketWork& work, std::size_t workers) {
  constexpr std::uint64_t kOffersPerEpoch = 4096;  // a worker sends as many while an epoch ends
  const std::uint64_t overhead = work.waiting + kOffersPerEpoch * workers;
  if (work.light_offers > work.arcs + overhead) return delta / 2;
  return 2 * work.light_offers < overhead ? delta * 2 : delta;
}

}  // namespace graphs
