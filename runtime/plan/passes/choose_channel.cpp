// Ranks on one host exchange large blocks through shared memory. The workers then copy them in
// parallel, whereas MPI would copy them all on the coordinator thread.
#include "plan/passes.hpp"

namespace hmr::detail::plan {

void choose_channel(Stage& stage, const PlanContext& context) {
  const auto wanted = choice_of(stage, context, &StageConfig::channel);
  if (!stage.shuffle || !stage.exchanges() || wanted != ChannelKind::kAuto) return;
  const Machine& machine = context.machine;
  if (machine.ranks == 1) return;
  if (machine.hosts == machine.ranks) {
    stage.note(stage.shuffle->why, "channel: no two ranks share a host");
    return;
  }
  if (machine.cores == static_cast<std::uint64_t>(machine.ranks)) {
    stage.note(stage.shuffle->why, "channel: with one worker to a rank, MPI copies as fast");
    return;
  }
  stage.shuffle->channel = ChannelKind::kAuto;
  stage.note(stage.shuffle->why, "channel: some ranks share a host");
}

}  // namespace hmr::detail::plan
