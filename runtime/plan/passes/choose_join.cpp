// Chooses a join's build side and its strategy. The probe side need not move if the build side is
// small enough to broadcast, or if the equal keys of both sides lie on the same rank.
#include <algorithm>

#include "base/settings.hpp"
#include "plan/passes.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

JoinMethod join_method_of(const Stage& stage, const PlanContext& context) {
  return setting_of(stage, context, &StageConfig::join).value_or(JoinMethod::kAuto);
}

bool is_left_smaller(const Stage& stage) { return stage.scan.bytes < stage.other->stored->bytes; }

// A join in place does not track which build rows have found a match. So only an inner join may
// build its left side, and a full join cannot run in place.
bool builds_left_in_place(const Stage& stage, const Join& join) {
  return join.kind == JoinKind::kInner && !join.has_canonical_order && is_left_smaller(stage);
}

void run_in_place(const Stage& stage, Join& join, JoinStrategy strategy) {
  join.strategy = strategy;
  join.builds_left = builds_left_in_place(stage, join);
}

}  // namespace

void choose_build_side(Stage& stage, const PlanContext& context) {
  if (!stage.join || !stage.shuffle) return;
  Join& join = *stage.join;
  // A rerun mixes stored records with recomputed ones, though it may plan the join in another way.
  const bool must_match_rerun = stage.order_is_observed && !context.settings.checkpoint_dir.empty();
  if (context.settings.is_reproducible || must_match_rerun) {
    join = {.kind = join.kind, .has_canonical_order = true};
  }
  if (context.settings.is_reproducible) {
    return stage.note(stage.shuffle->why, "broadcast: not in reproducible mode");
  }
  if (must_match_rerun) stage.note(stage.shuffle->why, "order: then sorted by hash, as in a rerun");
  join.builds_left = !join.has_canonical_order && join.kind != JoinKind::kSemi &&
                     join.kind != JoinKind::kAnti && is_left_smaller(stage);

  const JoinMethod wanted = join_method_of(stage, context);
  if (wanted == JoinMethod::kAuto) return;
  stage.note(stage.shuffle->why, "broadcast: {} asks for {}",
             source_of_setting(stage, &StageConfig::join, "HMR_JOIN"), name_of(wanted));
  if (wanted == JoinMethod::kBroadcast && join.kind != JoinKind::kFull) {
    run_in_place(stage, join, JoinStrategy::kBroadcast);
  }
}

void join_in_place(Stage& stage, const PlanContext& context) {
  constexpr std::uint64_t kMostCopiedBytes = std::uint64_t{16} << 20;  // one thread indexes them
  if (!stage.join || !stage.shuffle || join_method_of(stage, context) != JoinMethod::kAuto) return;
  if (context.settings.is_reproducible) return;
  Join& join = *stage.join;
  Reasons& why = stage.shuffle->why;
  if (join.kind == JoinKind::kFull) return stage.note(why, "broadcast: not for a full join");

  const Machine& machine = context.machine;
  const bool builds_left = builds_left_in_place(stage, join);
  const std::uint64_t build_bytes = builds_left ? stage.scan.bytes : stage.other->stored->bytes;
  const bool are_partitioned = stage.shuffle->route == Shuffle::kNone;
  if (!are_partitioned) {
    const std::uint64_t both = stage.scan.bytes + stage.other->stored->bytes;
    const std::uint64_t limit =
        std::min({kMostCopiedBytes, both / machine.ranks, machine.budget.per_worker / 8});
    stage.note(why, "broadcast: the {} side has {}; the limit for copying it is {}",
               builds_left ? "left" : "right", Bytes{build_bytes}, Bytes{limit});
    if (build_bytes <= limit) return run_in_place(stage, join, JoinStrategy::kBroadcast);
  }

  // An index takes up to 8 times the bytes of its rows.
  const bool fits = build_bytes / machine.ranks <= machine.budget.for_records / 32;
  if (fits && (are_partitioned || machine.ranks == 1)) {
    run_in_place(stage, join, JoinStrategy::kLocal);
    stage.note(why, "broadcast: none; each rank indexes its own {} rows, unless their keys repeat",
               builds_left ? "left" : "right");
  }
}

}  // namespace hmr::detail::plan
