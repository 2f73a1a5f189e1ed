// The dense form of edge_map, in which each open vertex reads the arcs that lead to it. Every rank
// has a bitmap of the frontier and a copy of the sources' values, so only hubs need messages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <hmr/graph/edge_step.hpp>
#include <hmr/runtime/halo.hpp>

namespace hmr::detail {

// What a rank must know of all vertices to pull. Making it is collective.
template <class Step>
struct PulledFrontier {
  using Cell = VertexCell<typename Step::S>;

  // Unless it `needs_all`, it gets only the values that the rank's own arcs lead to.
  PulledFrontier(const Step& step, bool needs_all) : sources(step.sources) {
    const GraphData& graph = step.graph;
    if (step.frontier.size != graph.vertices) bits = replicate(graph, step.call, step.frontier);
    if (!Step::kHasSources || (!graph.spans_ranks() && !step.is_in_place())) return;
    sources = reinterpret_cast<const Cell*>(
        needs_all ? copy_all_values(graph, step.call, sizeof(Cell), step.sources)
                  : copy_halo(graph, step.call, !step.is_backward, sizeof(Cell), step.sources));
  }

  std::vector<std::uint64_t> bits;  // empty if the frontier has all vertices
  const Cell* sources;              // by vertex
};

template <class Step>
class Pull {
  using S = typename Step::S;
  using T = typename Step::T;

 public:
  explicit Pull(const Step& step)
      : step_(step),
        graph_(step.graph),
        arcs_(graph_.arc_set(!step.is_backward)),
        frontier_(step, /*needs_all=*/false),
        changed_(graph_.here.size / kWordBits) {}

  // Returns the vertices that have changed.
  VertexSet run() {
    std::optional<RawMailbox> to_hubs;
    if (!graph_.numbering.hubs.empty()) {
      to_hubs.emplace(step_mailbox<VertexValue<T>>(graph_, step_.call.line,
                                                   [this](const StepWorker& me, auto sums) {
                                                     for (const auto& [hub, sum] : sums)
                                                       add_to_hub(me, hub, sum);
                                                   }));
    }
    const auto pull = [&](const StepWorker& me) {
      as_lambda_at(step_.call.line, [&] {
        frontier_.bits.empty() ? pull_rows<true>(me) : pull_rows<false>(me);
        if (to_hubs) pull_shares_of_hubs(me, *to_hubs);
      });
    };
    return gather_in_step(graph_, step_.call, false, pull, &changed_);
  }

 private:
  [[nodiscard, gnu::always_inline]] static T message(const Step& step, const VertexCell<S>* sources,
                                                     const Arc& arc) {
    return step.message(Step::kHasSources ? sources[arc.from].value : S(), arc);
  }

  template <bool HasAll>
  void pull_rows(const StepWorker& me) {
    // The loop works on copies, which its stores cannot alias.
    const Step step = step_;
    const VertexCell<S>* const sources = frontier_.sources;
    const std::uint64_t* const bits = frontier_.bits.data();
    const Vertex base = graph_.here.first;
    const Adjacency& rows = arcs_.rows;
    std::uint64_t count = 0;
    for (Vertex first = me.owned.first; first < me.owned.end(); first += kWordBits) {
      std::uint64_t changes = 0;
      for_each_open(step, first, me.owned.end(), [&](Vertex to) __attribute__((always_inline)) {
        T& cell = step.targets[to - base].value;
        T value = cell;
        // A NaN differs from itself, but has not changed unless a message has come.
        const bool has_message =
            fold<HasAll>(step, sources, bits, to, value, step.arcs_in(rows, to - base));
        changes |= has_message && !(value == cell) ? bit_of(to) : 0;
        cell = value;
      });
      changed_[(first - base) / kWordBits] = changes;
      count += std::popcount(changes);
    }
    graph_.scratch->gathered[me.index].count += count;
  }

  // Visits the open vertices among the 64 from `first` on. Whether one is open, and how long its
  // row is, are hard to predict. So they are first sorted into bitmaps, which takes no branch.
  template <class Visit>
  [[gnu::always_inline]] void for_each_open(const Step& step, Vertex first, Vertex end,
                                            const Visit& visit) const {
    constexpr std::size_t kLongRow = 8;
    const std::size_t count = std::min<Vertex>(end - first, kWordBits);
    const std::size_t start = first - graph_.here.first;
    std::uint64_t groups[Step::kCanClose ? 1 : kLongRow + 1]{};
    if constexpr (Step::kCanClose) {
      for (std::size_t i = count; i-- != 0;) {
        groups[0] = 2 * groups[0] + (step.is_open(step.targets[start + i].value) ? 1 : 0);
      }
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        __builtin_prefetch(&step.targets[start + i]);  // the visits are out of order
        groups[std::min<std::size_t>(arcs_.rows.length(start + i), kLongRow)] |= bit_of(i);
      }
    }
    for (std::uint64_t group : groups) {
      for (; group != 0; group &= group - 1) visit(first + std::countr_zero(group));
    }
  }

  // Returns whether any message has come.
  template <bool HasAll>
  [[nodiscard, gnu::always_inline]] static bool fold(const Step& step, const VertexCell<S>* sources,
                                                     const std::uint64_t* bits, Vertex to, T& value,
                                                     const Arcs arcs) {
    return arcs.with_ends([&](const auto* ends) __attribute__((always_inline)) {
      const auto along = [&](std::size_t i) __attribute__((always_inline)) {
        return message(step, sources, {ends[i], to, arcs.weight(i)});
      };
      std::size_t i = 0;
      if constexpr (HasAll && !Step::kCanClose) {
        // Four at a time, so that the loop does not wait for one long chain of additions.
        for (; i + 4 <= arcs.size(); i += 4) {
          value = step.combine(value, step.combine(step.combine(along(i), along(i + 1)),
                                                   step.combine(along(i + 2), along(i + 3))));
        }
      }
      bool has_message = i != 0;
      for (; i < arcs.size(); ++i) {
        if (Step::kTakesWeight && !step.is_open(value, arcs.weight(i))) break;
        if (!HasAll && !has_bit(bits, ends[i])) continue;
        value = step.combine(value, along(i));
        has_message = true;
        if (!Step::kTakesWeight && !step.is_open(value)) break;
      }
      return has_message;
    });
  }

  void pull_shares_of_hubs(const StepWorker& me, const RawMailbox& to_hubs) const {
    for (std::size_t row = 0; const Vertex hub : graph_.numbering.hubs) {
      const Arcs arcs = step_.arcs_in(arcs_.hub_shares[me.index], row++);
      std::optional<T> sum;
      for (std::size_t i = 0; i < arcs.size(); ++i) {
        if (sum && !Step::Shape::wants_more(step_.opens, *sum, arcs.weight(i))) break;
        if (!frontier_.bits.empty() && !has_bit(frontier_.bits.data(), arcs[i])) continue;
        const T next = message(step_, frontier_.sources, {arcs[i], hub, arcs.weight(i)});
        sum = sum ? step_.combine(*sum, next) : next;
      }
      if (sum) to_hubs.send_plain(*me.info, graph_.numbering.owner(hub), VertexValue<T>{hub, *sum});
    }
  }

  // A worker has been through its rows before it first sends, and so before it gets here.
  void add_to_hub(const StepWorker& me, Vertex hub, const T& sum) {
    T& cell = step_.targets[hub - graph_.here.first].value;
    if (!step_.is_open(cell)) return;
    const T old = std::exchange(cell, step_.combine(cell, sum));
    std::uint64_t& word = changed_[(hub - graph_.here.first) / kWordBits];
    if (cell == old || (word & bit_of(hub)) != 0) return;
    word |= bit_of(hub);
    ++graph_.scratch->gathered[me.index].count;
  }

  const Step& step_;
  const GraphData& graph_;
  const ArcSet& arcs_;
  PulledFrontier<Step> frontier_;
  std::vector<std::uint64_t> changed_;
};

}  // namespace hmr::detail
