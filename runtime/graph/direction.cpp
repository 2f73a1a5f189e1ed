// Push costs a random write or a message for each arc of the frontier. Pull costs a look at every
// vertex, and a random read for each arc of the open ones. The costs here are in such reads. This
// is the choice of Beamer, Asanović and Patterson (2012), with the open arcs counted in a sample.
#include <hmr/runtime/direction.hpp>

#include "exec/engine.hpp"

namespace hmr::detail {
namespace {

constexpr std::uint64_t kCostOfAPush = 4;
constexpr std::uint64_t kCopiedBytesPerRead = 16;
// A vertex that closes at its first message finds one after about this fraction of its arcs.
constexpr std::uint64_t kEarlyExit = 4;

bool replica_fits(const Engine& engine, std::uint64_t bytes) {
  return bytes <= engine.budget().total / 4;
}

// A GPU gets every vertex's value at each step, so it gains only where a step reads many arcs for
// each. A step whose vertices close reads few.
bool suits_gpus(const GraphData& graph, const EdgeStepTraits& traits) {
  constexpr std::uint64_t kLeastArcsPerGpu = std::uint64_t{1} << 24;
  constexpr std::uint64_t kLeastDegree = 16;
  const Engine& engine = *graph.engine;
  const Devices devices = engine.context().settings.stages.devices.value_or(Devices::kAuto);
  if (!traits.is_portable || graph.is_wide || engine.gpus_in_job() == 0) return false;
  if (devices != Devices::kAuto) return devices != Devices::kCpu;
  return !traits.can_close && graph.arcs >= kLeastArcsPerGpu * engine.gpus_in_job() &&
         graph.arcs >= kLeastDegree * graph.vertices;
}

struct ArcCounts {
  std::uint64_t of_frontier;
  std::uint64_t open;
};

ArcCounts count_arcs(const GraphData& graph, const Call& call, const VertexSet& frontier,
                     bool is_backward, const std::function<bool(const SampledArc&)>& is_open) {
  const ArcSet& pushed = graph.arc_set(is_backward);
  const ArcSet& pulled = graph.arc_set(!is_backward);
  const bool is_all = frontier.size == graph.vertices;
  std::uint64_t counts[2]{};
  const auto count = [&](const StepWorker& me) {
    std::uint64_t arcs = 0;
    if (!is_all) {
      for_share_of(frontier, graph, me,
                   [&](Vertex vertex) { arcs += graph.degree(pushed, vertex); });
    }
    __atomic_fetch_add(&counts[0], arcs, __ATOMIC_RELAXED);
    if (me.index != 0 || pulled.samples.empty()) return;
    const std::uint64_t open = std::ranges::count_if(pulled.samples, is_open);
    counts[1] = pulled.count / pulled.samples.size() * open;
  };
  const StepTotal total = sums_of(counts, [] {});
  run_step(graph, call, is_small_visit(graph, frontier.size), count, &total);
  // Each worker reads its share of a hub's arcs without knowing whether the hub is open.
  for (const std::uint64_t degree : pulled.hub_degrees) counts[1] += degree;
  return {is_all ? graph.arcs : counts[0], counts[1]};
}

}  // namespace

Direction choose_direction(const GraphData& graph, const Call& call, const VertexSet& frontier,
                           const EdgeStepTraits& traits,
                           const std::function<bool(const SampledArc&)>& is_open) {
  const Engine& engine = *graph.engine;
  const auto push = [&](std::uint64_t arcs) {
    return is_small_step(graph, arcs + frontier.size) ? Direction::kPushAlone : Direction::kPush;
  };
  const std::uint64_t replica_bytes = graph.numbering.bound() * traits.source_bytes;
  const std::uint64_t least_pull = graph.vertices + (engine.size() - 1) *
                                                        (replica_bytes + graph.vertices / 8) /
                                                        kCopiedBytesPerRead;
  const std::uint64_t cost_of_an_arc = graph.spans_ranks() ? 2 * kCostOfAPush : kCostOfAPush;

  // Most steps over a graph of high diameter are decided here, without a look at the frontier.
  const std::uint64_t most_degree = graph.arc_set(traits.is_backward).most_degree;
  if (most_degree == 0 || frontier.size <= least_pull / cost_of_an_arc / most_degree) {
    return push(frontier.size * most_degree);
  }

  const auto [arcs, open_arcs] = count_arcs(graph, call, frontier, traits.is_backward, is_open);
  const std::uint64_t pull = least_pull + open_arcs / (traits.closes_at_once ? kEarlyExit : 1);
  if (arcs * cost_of_an_arc <= pull || !replica_fits(engine, replica_bytes)) return push(arcs);
  return suits_gpus(graph, traits) ? Direction::kPullOnGpus : Direction::kPull;
}

}  // namespace hmr::detail
