#include "plan/describe.hpp"

#include <array>
#include <utility>

#include "plan/lambdas.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

std::string label_of(const StageEdge& records) {
  return records.stage == 0 ? "stored records" : fmt::format("records of stage {}", records.stage);
}

PlanNode node_of(const Scan& scan) {
  const bool is_guess = scan.stored && !scan.stored->data;
  const bool is_streamed = scan.stored && scan.stored->streamed;
  PlanNode node{
      "Scan",
      fmt::format("{}: {}{} in {}{}", scan.name, is_guess ? "perhaps " : "", Bytes{scan.bytes},
                  Several{scan.splits, "split"}, is_streamed ? ", streamed" : ""),
      scan.why};
  if (!scan.listed) return node;
  for (const std::string& line : scan.listed->describe_pushdown())
    node.why.push_back("pushdown: " + line);
  return node;
}

// Says how many of a map's columns are left out, if any are.
void note_pruning(const Work& map, Reasons& why) {
  if (map.steps.empty()) return;
  const Step& last = map.steps.back();
  const std::size_t columns = last.kernel->output.size;
  std::size_t wanted = 0;
  for (std::size_t column = 0; column < columns; ++column)
    wanted += last.wanted.has(column) ? 1 : 0;
  if (wanted != columns)
    why.push_back(fmt::format("pushdown: gives {} of its {} columns", wanted, columns));
}

// Reasons that hold for both kinds of device are listed once, with the first.
std::vector<PlanNode> nodes_of(const Work& work, const char* kind, const std::string& what,
                               const std::string& on_gpus) {
  std::vector<PlanNode> nodes;
  const char* share = work.use == DeviceUse::kFastest ? ", if that ends the phase sooner" : "";
  if (work.uses_cpus()) nodes.push_back({fmt::format("CPU{}", kind), what});
  if (work.uses_gpus()) {
    nodes.push_back({fmt::format("GPU{}", kind), what + on_gpus + share, work.why_on_gpus});
  }
  nodes.front().why.insert(nodes.front().why.begin(), work.why.begin(), work.why.end());
  return nodes;
}

const char* words_for(CpuLocalCombiner::Mode mode) {
  constexpr std::array kModes{"on", "off", "on until the keys prove unique",
                              "off until the keys prove to repeat",
                              "on, and emptied after each split"};
  return kModes.at(mode);
}

std::vector<PlanNode> combiners_of(const Stage& stage, const std::string& reducer) {
  const bool is_fold = stage.ending == Ending::kFold;
  std::vector<PlanNode> nodes;
  if (const auto& cpu = stage.cpu_combiner; cpu && stage.maps.back().uses_cpus()) {
    const std::string how = fmt::format("{}, per worker{}", words_for(cpu->mode),
                                        cpu->per_node ? " and then per rank" : "");
    nodes.push_back({"CPULocalCombiner", is_fold ? reducer : reducer + ": " + how, cpu->why});
  }
  if (stage.gpu_combiner) {
    nodes.push_back(
        {"GPULocalCombiner", reducer + ": per block and then per device", stage.gpu_combiner->why});
  }
  return nodes;
}

std::string route_of(const Shuffle& shuffle, const Machine& machine) {
  if (shuffle.route == Shuffle::kNone) return "none";
  if (machine.ranks == 1) return "within the rank";
  if (shuffle.route == Shuffle::kToRoot) return "to rank 0";
  if (shuffle.route == Shuffle::kTree) return "up a tree";
  if (shuffle.route == Shuffle::kAllToAll) return "all-to-all";
  return fmt::format("up a tree if it is {} or less, else all-to-all", Bytes{shuffle.tree_bytes});
}

PlanNode node_of(const Shuffle& shuffle, const Stage& stage, const Machine& machine) {
  constexpr std::array kChannels{"shared memory within a host, and the network", "shared memory",
                                 "the network", "files"};
  std::string what = route_of(shuffle, machine);
  if (stage.join && stage.join->strategy == JoinStrategy::kBroadcast) {
    return {"Broadcast", stage.join->builds_left ? "the left side" : "the right side", shuffle.why};
  }
  if (stage.op && shuffle.route != Shuffle::kNone) {
    constexpr std::array kDistributions{"", ", by hashed keys", ", by ranges of keys",
                                        ", by position"};
    what += kDistributions.at(static_cast<std::size_t>(stage.op->required_distribution()));
  }
  if (shuffle.buckets != 0) what += fmt::format(", in {}", Several{shuffle.buckets, "bucket"});
  const bool travels = stage.exchanges() && machine.ranks > 1 && shuffle.route != Shuffle::kNone;
  if (travels || shuffle.channel == ChannelKind::kFiles) {
    what += fmt::format(", through {}", kChannels.at(static_cast<std::size_t>(shuffle.channel)));
  }
  return {"Shuffle", std::move(what), shuffle.why};
}

}  // namespace

Levels describe(const Stage& stage, const Machine& machine) {
  Scan scan = stage.scan;
  // A stage that reads the stage before it need not name its input.
  if (stage.input && (stage.other || stage.input->stage + 1 != stage.result->stage)) {
    scan.name = label_of(*stage.input);
  }
  Levels levels{{node_of(scan)}};
  if (stage.other) {
    levels.front().push_back(node_of(Scan::of(stage.other->stored, label_of(*stage.other))));
  }
  std::string reducer = stage.output;
  for (const Work& map : stage.maps) {
    LambdaList lambdas = lambdas_of(map.steps);
    const bool is_last = &map == &stage.maps.back();
    if (is_last && stage.combines() && !lambdas.empty() &&
        std::string_view(lambdas.back().operation) == map.steps.back().kernel->name) {
      reducer = name_uses({&lambdas.back(), 1});
      lambdas.pop_back();
    }
    const std::string tasks = fmt::format("; tasks of up to {}", Bytes{map.task_bytes});
    levels.push_back(
        nodes_of(map, "Map", lambdas.empty() ? "no lambda" : name_uses(lambdas), tasks));
    note_pruning(map, levels.back().front().why);
    if (!is_last) levels.push_back({{"Store", "for the next map"}});
  }
  if (stage.combines()) levels.push_back(combiners_of(stage, reducer));
  if (stage.shuffle) levels.push_back({node_of(*stage.shuffle, stage, machine)});
  if (stage.reduce) levels.push_back(nodes_of(*stage.reduce, "Reduce", reducer, ""));
  if (stage.ending == Ending::kReduceByKey && stage.order_is_observed) {
    levels.back().front().why.emplace_back("order: then sorted by hash, since its order is used");
  }
  if (stage.is_streamed()) {
    levels.push_back({{"Stream", stage.output}});
  } else if (!stage.exchanges() && !stage.op) {
    levels.push_back({{stage.ending == Ending::kCache ? "Cache" : "Output", stage.output}});
  }
  return levels;
}

}  // namespace hmr::detail::plan
