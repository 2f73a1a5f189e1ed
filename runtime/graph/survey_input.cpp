// The first pass over a graph's input. It cuts the ids into ranges with about equally many arcs,
// by a sample. Ranges keep together the neighbours that the input has numbered closely, as those
// of a road network or a mesh are.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <iterator>

#include "graph/build_context.hpp"

namespace hmr::detail {
namespace {

struct alignas(Buffer::kAlignment) Survey {
  IdSpread ids;
  std::vector<std::uint64_t> sample;
  std::uint64_t next_pick = 0;  // an index among the uses of ids
  std::uint64_t digest = 0;
  double heaviest = 0;

  // The gaps between picks vary around `stride`, so that they follow no period of the input.
  void add_ids(std::span<const std::uint64_t> run, std::uint64_t stride) {
    const auto [least, greatest] = std::ranges::minmax(run);
    for (; next_pick - ids.uses < run.size();
         next_pick += 1 + scrambled(next_pick + least) % (2 * stride - 1)) {
      sample.push_back(run[next_pick - ids.uses]);
    }
    ids = {std::min(ids.least, least), std::max(ids.greatest, greatest), ids.uses + run.size()};
  }
};

void survey_edges(const BuildContext& context, const EdgeRun& run, Survey& survey) {
  const bool is_weighted = context.graph.options.weighted;
  std::uint64_t digest = 0;
  double heaviest = survey.heaviest;
  for (std::size_t i = 0; i < run.from.size(); ++i) {
    const double weight = is_weighted ? run.weights[i] : 1;
    if (!(weight >= 0)) {
      throw Error(fmt::format(
          "{} ({}): the edge from {} to {} has the weight {}, but none may be negative or NaN",
          context.call.name, to_string(context.call.line), run.from[i], run.to[i], weight));
    }
    heaviest = std::max(heaviest, weight);
    digest += scrambled(scrambled(run.from[i] ^ std::bit_cast<std::uint64_t>(weight)) + run.to[i]);
  }
  survey.digest += digest;
  survey.heaviest = heaviest;
}

// One in this many uses of an id is sampled. A thousand for each worker balance it within 3%.
std::uint64_t sampling_stride(const BuildContext& context) {
  constexpr std::uint64_t kAmpleSample = 1 << 20;
  const std::uint64_t workers = context.workers();
  const std::uint64_t wanted = std::max(std::min(4096 * workers, kAmpleSample), 64 * workers);
  return 1 +
         (2 * context.edges->rows() + (context.vertices ? context.vertices->rows() : 0)) / wanted;
}

// A hub counts only once, since its arcs are shared among all workers.
std::vector<std::uint64_t> choose_splitters(std::vector<std::uint64_t> sample,
                                            std::uint64_t uses_of_a_hub, std::size_t workers) {
  std::ranges::sort(sample);
  std::vector<std::uint64_t> loads;
  for (auto run = sample.begin(); run != sample.end();) {
    const auto end = std::upper_bound(run, sample.end(), *run);
    const auto uses = static_cast<std::uint64_t>(end - run);
    loads.insert(loads.end(), uses >= uses_of_a_hub ? 1 : uses, *run);
    run = end;
  }
  std::vector<std::uint64_t> splitters(workers - 1);
  for (std::size_t worker = 1; worker < workers && !loads.empty(); ++worker) {
    splitters[worker - 1] = loads[worker * loads.size() / workers];
  }
  return splitters;
}

}  // namespace

// A vertex is a hub if it would be a large share of one worker's arcs, and has enough to divide.
std::uint64_t least_hub_degree(const BuildContext& context) {
  constexpr std::uint64_t kSharesOfAWorker = 16;
  constexpr std::uint64_t kArcsPerMessage = 4;
  const std::uint64_t workers = context.workers();
  if (workers == 1) return UINT64_MAX;
  return std::max(2 * context.edges->rows() / workers / kSharesOfAWorker,
                  kArcsPerMessage * workers);
}

std::vector<IdSpread> survey_input(const BuildContext& context) {
  GraphData& graph = context.graph;
  const std::uint64_t stride = sampling_stride(context);
  std::vector<Survey> surveys(graph.workers_here);
  context.epoch([&](const WorkerInfo& info) {
    Survey& mine = surveys[info.index];
    for_each_run(context.edges.get(), info, [&](const EdgeRun& run) {
      survey_edges(context, run, mine);
      mine.add_ids(run.from, stride);
      mine.add_ids({run.to, run.from.size()}, stride);
    });
    for_each_run(context.vertices.get(), info, [&](const EdgeRun& run) {
      for (const std::uint64_t id : run.from) mine.digest += scrambled(~id);
      mine.add_ids(run.from, stride);
    });
  });

  std::vector<IdSpread> spreads;
  Survey rank;
  for (const Survey& each : surveys) {
    spreads.push_back(each.ids);
    std::ranges::copy(each.sample, std::back_inserter(rank.sample));
    rank.digest += each.digest;
    rank.heaviest = std::max(rank.heaviest, each.heaviest);
  }
  std::vector<std::uint64_t> sample;
  for (const auto& each : all_gather(graph.engine->channel(), std::move(rank.sample))) {
    std::ranges::copy(each, std::back_inserter(sample));
  }
  graph.numbering.splitters = choose_splitters(
      std::move(sample), divide_up(least_hub_degree(context), stride), context.workers());
  graph.digest = context.total({rank.digest}).front() + (graph.options.undirected ? 1 : 0);
  // Doubles that are not negative are in the order of their bits.
  graph.heaviest = std::bit_cast<double>(
      context.total({std::bit_cast<std::uint64_t>(rank.heaviest)}, std::ranges::max).front());
  return spreads;
}

}  // namespace hmr::detail
