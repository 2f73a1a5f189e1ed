// The graph of the Graph500 specification. Each edge is a function of its number, so the list is
// the same on any number of ranks, and has no order that a search could use.
#pragma once

#include <cstdint>

#include <hmr/hmr.hpp>

namespace graphs {

struct Kronecker {
  int scale;
  std::uint64_t seed;

  [[nodiscard]] HMR_PORTABLE std::uint64_t vertices() const { return std::uint64_t{1} << scale; }

  // Permutes the vertices. Multiplying by an odd factor and xor-shifting are both bijections on
  // numbers of `scale` bits.
  [[nodiscard]] HMR_PORTABLE std::uint64_t relabel(std::uint64_t vertex) const {
    for (std::uint64_t round = 0; round < 3; ++round) {
      const std::uint64_t key = hmr::Random(~seed, round)();
      vertex = (vertex * (key | 1) + (key >> 32)) & (vertices() - 1);
      vertex ^= vertex >> (scale / 2 + 1);
    }
    return vertex;
  }

  [[nodiscard]] HMR_PORTABLE hmr::Edge edge(std::uint64_t number) const {
    // The chances of the matrix's quadrants are 0.57, 0.19, 0.19 and 0.05.
    constexpr auto kA = static_cast<std::uint64_t>(0.57 * 0x1p64);
    constexpr auto kAB = static_cast<std::uint64_t>(0.76 * 0x1p64);
    constexpr auto kABC = static_cast<std::uint64_t>(0.95 * 0x1p64);
    hmr::Random random(seed, number);
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    for (int level = 0; level < scale; ++level) {
      const std::uint64_t draw = random();
      const std::uint64_t quadrant =
          (draw >= kA ? 1 : 0) + (draw >= kAB ? 1 : 0) + (draw >= kABC ? 1 : 0);
      from = 2 * from + quadrant / 2;
      to = 2 * to + quadrant % 2;
    }
    // A float from 0 up to 1.
    const double weight = static_cast<double>(random() >> 40) * 0x1p-24;
    return {relabel(from), relabel(to), weight};
  }

  [[nodiscard]] hmr::Dataset<hmr::Edge> edges(const hmr::Context& cx, int edge_factor) const {
    return cx.range(0, std::int64_t{edge_factor} << scale)
        .map([graph = *this] HMR_FN(std::int64_t number) { return graph.edge(number); })
        .cache();
  }
};

}  // namespace graphs
