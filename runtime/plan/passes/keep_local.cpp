// Work goes to the data, and data stays where it is made.
#include "plan/passes.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

// With the buckets of the shuffle before, a key that has not changed does not travel.
void reuse_buckets(Stage& stage, Shuffle& shuffle, std::uint32_t before) {
  if (stage.keeps_keys()) {
    shuffle.buckets = before;
    shuffle.route = Shuffle::kNone;
    stage.note(shuffle.why, "locality: the input is partitioned by these keys already");
  } else if (before >= shuffle.buckets) {
    shuffle.buckets = before;
    stage.note(shuffle.why, "locality: the input's buckets, so a key that is unchanged stays");
  }
}

}  // namespace

void keep_local(Stage& stage, const PlanContext& context) {
  Scan& scan = stage.scan;
  if (scan.held && scan.held->buckets != 0 && stage.shuffle &&
      stage.ending == Ending::kReduceByKey) {
    reuse_buckets(stage, *stage.shuffle, scan.held->buckets);
  }

  const bool stays = stage.shuffle && stage.shuffle->route == Shuffle::kNone;
  if (scan.held && stage.maps.empty()) {
    stage.note(scan.why, "locality: the stored pieces serve as they are, with no copy");
  } else if (scan.held && context.machine.ranks > 1 && !stays) {
    scan.may_move = true;
    stage.note(scan.why, "locality: a piece is read by its rank, and moves only if that pays");
  }

  scan.follows_gpus = true;
  if (scan.held && scan.held->share_on_gpus != 0 && !stage.maps.empty() && stage.maps.front().gpu) {
    stage.note(scan.why, "locality: {:.0f}% of it lies on GPUs, and is read there",
               100 * scan.held->share_on_gpus);
  }

  const bool by_files = stage.shuffle && stage.shuffle->channel == ChannelKind::kFiles;
  const bool is_read_on_gpus =
      stage.ending == Ending::kCache || (stage.reduce && stage.reduce->gpu && !by_files);
  // What a GPU must give up goes to the host's memory, and never to disk.
  if (scan.bytes / context.machine.ranks > context.machine.budget.for_records / 2) return;
  for (MapWork& map : stage.maps) {
    if (!map.gpu || (&map == &stage.maps.back() && !is_read_on_gpus)) continue;
    map.gpu->keeps_output = true;
    stage.note(map.gpu->why, "locality: its output stays on the device");
  }
}

}  // namespace hmr::detail::plan
