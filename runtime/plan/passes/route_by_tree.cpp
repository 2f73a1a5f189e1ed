// A small result is merged on its way up a tree. That takes a rank a few messages, where all-to-all
// takes one to each of the others, and a gather makes rank 0 receive them all.
#include <algorithm>
#include <bit>

#include "plan/passes.hpp"
#include "plan/predict.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

// The size at which going up and down the tree takes as long as a message to every other rank.
std::uint64_t break_even_bytes(const PlanContext& context) {
  const auto others = static_cast<unsigned>(context.machine.ranks - 1);
  const LinkRates& link = context.machine.link;
  const double bytes = others * link.round_trip / 2 * link.bandwidth / (2 * std::bit_width(others));
  // A partly filled frame costs little more than an empty one, and a sender that runs out of
  // credits would wait.
  const std::uint64_t frame = context.tuning.frame_bytes;
  return std::clamp(static_cast<std::uint64_t>(bytes), frame / 16, frame * context.tuning.credits);
}

}  // namespace

void route_by_tree(Stage& stage, const PlanContext& context) {
  if (!stage.shuffle || !stage.cpu_combiner || context.machine.ranks == 1) return;
  Shuffle& shuffle = *stage.shuffle;
  if (stage.ending == Ending::kFold) {
    shuffle.route = Shuffle::kTree;
    stage.note(shuffle.why, "tree: each rank merges its own partial results and its children's");
    return;
  }

  const auto channel = choice_of(stage, context, &StageConfig::channel);
  const Work& map = stage.maps.back();
  if (shuffle.route != Shuffle::kAllToAll || channel != ChannelKind::kAuto || !map.uses_cpus() ||
      stage.cpu_combiner->mode == CpuLocalCombiner::kNever) {
    return;
  }
  const std::uint64_t limit = break_even_bytes(context);
  if (context.profile.rates_of(map.key).yield != 0) {
    const std::uint64_t each =
        predict_output(map.key, stage.scan.bytes, context) / context.machine.cores;
    if (each > limit) {
      stage.note(shuffle.why, "tree: not for {} from each worker; it pays up to {}", Bytes{each},
                 Bytes{limit});
      return;
    }
  }
  shuffle.route = Shuffle::kTreeIfSmall;
  shuffle.tree_bytes = limit;
  stage.note(shuffle.why, "tree: a round trip takes {}, and a link carries {} a second",
             Seconds{context.machine.link.round_trip},
             Bytes{static_cast<std::uint64_t>(context.machine.link.bandwidth)});
}

}  // namespace hmr::detail::plan
