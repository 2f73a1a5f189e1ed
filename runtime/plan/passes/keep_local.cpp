// Tasks run where their data lies, and what a GPU produces stays on it.
#include "plan/passes.hpp"

namespace hmr::detail::plan {

void keep_local(Stage& stage, const PlanContext& context) {
  Scan& scan = stage.scan;
  const bool is_streamed = scan.stored && scan.stored->streamed;
  if (scan.stored && !is_streamed && stage.maps.empty()) {
    stage.note(scan.why, "locality: the stored pieces serve as they are, with no copy");
  } else if (scan.stored && !is_streamed && context.machine.ranks > 1) {
    // A later join or reduction relies on each key of a partitioned dataset being on its rank.
    scan.may_move = !scan.stored->partitioning.is_by_key();
    stage.note(scan.why, "locality: a piece is read by its rank, and {}",
               scan.may_move ? "moves only if that pays" : "stays there with its keys");
  }

  scan.follows_gpus = true;
  if (scan.stored && scan.stored->share_on_gpus != 0 && !stage.maps.empty() &&
      stage.maps.front().uses_gpus()) {
    stage.note(scan.why, "locality: {:.0f}% of it lies on GPUs, and is read there",
               100 * scan.stored->share_on_gpus);
  }

  // Data that is evicted from a GPU goes to host memory and cannot spill, so it must be small.
  if (scan.bytes / context.machine.ranks > context.machine.budget.for_records / 2) return;
  const bool by_files = stage.shuffle && stage.shuffle->channel == ChannelKind::kFiles;
  const bool is_read_on_gpus =
      stage.ending == Ending::kCache || (stage.reduce && stage.reduce->uses_gpus() && !by_files);
  for (Work& map : stage.maps) {
    if (!map.uses_gpus() || (&map == &stage.maps.back() && !is_read_on_gpus)) continue;
    map.keeps_output = true;
    stage.note(map.why_on_gpus, "locality: its output stays on the device");
  }
}

}  // namespace hmr::detail::plan
