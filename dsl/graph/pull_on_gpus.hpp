// The dense form of edge_map as a stage over a cached dataset of the graph's arcs. So the scheduler
// shares it among the devices like any other stage, and keeps the arcs in the GPUs' memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <hmr/graph/pull.hpp>
#include <hmr/graph/push.hpp>

namespace hmr::detail {

template <class Step>
struct GpuPull {
  using S = typename Step::S;
  using T = typename Step::T;
  using Sum = std::pair<std::uint64_t, T>;
  template <class Before, class F>
  using Holding = HoldLambda<Before, BoundFor<T, F>, ArcChunk>;
  using Lambdas = Holding<Holding<NoSteps, decltype(Step::message_of)>, decltype(Step::combiner)>;
  using Steps = PullChunk<Lambdas, BoundFor<T, decltype(Step::opens)>, typename Step::Shape, S, T>;

  // hmrc's own parse does not know yet which lambdas are lifted, and must see the stage.
  static constexpr bool kIsPortable = Scalar<S> && Scalar<T> && (kAllLifted<Steps> || kInAnalysis);

  static VertexSet run(const Context& cx, const Step& step) {
    const GraphData& graph = step.graph;
    const SourceLine line = step.call.line;
    const PulledFrontier<Step> frontier(step, /*needs_all=*/true);
    const std::vector<std::uint64_t> open = open_vertices(step);
    const Span<S> sources(reinterpret_cast<const S*>(frontier.sources),
                          Step::kHasSources ? graph.numbering.bound() : 0);
    const Steps steps{{{{}, bind<T>(step.message_of, line)}, bind<T>(step.combiner, line)},
                      bind<T>(step.opens, line),
                      {frontier.bits, open, sources, step.limit ? std::max(*step.limit, 0.0) : -1}};
    const Chain<Sum, BatchSource<ArcChunk>, Steps> chain(chunks_of(cx, step), steps);
    const Rows sums = local_rows(*graph.engine, node_of(chain, line), step.call);

    return Push<Step>(step, false).deliver([&](const StepWorker& me, const auto& targets) {
      for_share_of(sums, *me.info, [&](const BatchView& batch, std::size_t row) {
        const auto [to, sum] = read_row<Sum>(batch.columns, row);
        targets.add(to, sum);
      });
    });
  }

 private:
  static std::vector<std::uint64_t> open_vertices(const Step& step) {
    if constexpr (!Step::kCanClose) return {};
    const GraphData& graph = step.graph;
    VertexSet open{0, {}, std::vector<std::uint64_t>(graph.here.size / kWordBits)};
    run_step(graph, step.call, false, [&](const StepWorker& me) {
      const Vertex start = me.owned.first - graph.here.first;
      for (Vertex at = start; at < start + me.owned.size; ++at) {
        open.bits[at / kWordBits] |= step.is_open(step.targets[at].value) ? bit_of(at) : 0;
      }
    });
    return replicate(graph, step.call, open);
  }

  // A thread of a GPU takes one chunk, so long rows are cut, lest one hold up its warp.
  static NodePtr chunks_of(const Context& cx, const Step& step) {
    constexpr std::uint64_t kLongestChunk = 64;
    const GraphData& graph = step.graph;
    const ArcSet& set = graph.arc_set(!step.is_backward);
    NodePtr& cached = graph.scratch->rows_for_gpus[&set == &graph.in ? 1 : 0];
    if (cached) return cached;

    std::vector<ArcChunk> chunks;
    const auto add_row = [&](Vertex vertex, const Adjacency& rows, std::size_t row) {
      for (std::uint64_t at = rows.starts[row]; at < rows.starts[row + 1]; at += kLongestChunk) {
        const std::size_t size = std::min(rows.starts[row + 1] - at, kLongestChunk);
        chunks.emplace_back(vertex, Span(&rows.narrow_ends[at], size),
                            rows.weights.empty() ? Span<double>() : Span(&rows.weights[at], size));
      }
    };
    for (std::size_t index = 0; index < graph.workers_here; ++index) {
      for (const Vertex vertex : GraphPart(graph, index)) {
        add_row(vertex, set.rows, vertex - graph.here.first);
      }
      for (std::size_t row = 0; const Vertex hub : graph.numbering.hubs) {
        add_row(hub, set.hub_shares[index], row++);
      }
    }
    return cached = node_of(cx.from_local(chunks).cache(step.call.line), step.call.line);
  }
};

}  // namespace hmr::detail
