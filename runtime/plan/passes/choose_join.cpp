// A join indexes one side, and runs the other past that index. If the first is small, every rank
// gets all of it, and the second need not move.
#include "base/settings.hpp"
#include "plan/passes.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

JoinMethod join_method_of(const Stage& stage, const PlanContext& context) {
  return setting_of(stage, context, &StageConfig::join).value_or(JoinMethod::kAuto);
}

// A rank cannot tell that a row of a copied side has no match on any other. So only an inner join
// may copy its left side, and a full join neither.
Join broadcast_of(const Stage& stage) {
  const Joining::Kind kind = stage.how<Joining>()->kind;
  return {.is_broadcast = kind != Joining::kFull,
          .indexes_left = kind == Joining::kInner && stage.scan.bytes < stage.other->held->bytes,
          .tries_lookup = true,
          .may_stream = stage.join && stage.join->may_stream};
}

}  // namespace

void choose_sides(Stage& stage, const PlanContext& context) {
  if (!stage.join || !stage.shuffle) return;
  if (context.settings.is_reproducible) {
    return stage.note(stage.shuffle->why, "broadcast: not in reproducible mode");
  }
  const Joining::Kind kind = stage.how<Joining>()->kind;
  stage.join->indexes_left = kind != Joining::kSemi && kind != Joining::kAnti &&
                             stage.scan.bytes < stage.other->held->bytes;
  const JoinMethod wanted = join_method_of(stage, context);
  if (wanted == JoinMethod::kAuto) return;
  stage.note(stage.shuffle->why, "broadcast: {} asks for {}",
             giver_of(stage, &StageConfig::join, "HMR_JOIN"), name_of(wanted));
  if (wanted == JoinMethod::kBroadcast && kind != Joining::kFull) stage.join = broadcast_of(stage);
}

void broadcast_small_side(Stage& stage, const PlanContext& context) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{16} << 20;  // one thread of a rank indexes it

  if (!stage.join || !stage.shuffle || join_method_of(stage, context) != JoinMethod::kAuto) return;
  if (context.settings.is_reproducible) return;
  const Join join = broadcast_of(stage);
  if (!join.is_broadcast) return stage.note(stage.shuffle->why, "broadcast: not for a full join");
  const std::uint64_t both = stage.scan.bytes + stage.other->held->bytes;
  const std::uint64_t copied = join.indexes_left ? stage.scan.bytes : stage.other->held->bytes;
  const std::uint64_t limit =
      std::min({kMostBytes, both / context.machine.ranks, context.machine.budget.per_worker / 8});
  stage.note(stage.shuffle->why, "broadcast: the {} side has {}; copying it pays up to {}",
             join.indexes_left ? "left" : "right", Bytes{copied}, Bytes{limit});
  if (copied <= limit) {
    stage.join = join;
  } else if (context.machine.ranks == 1 && copied <= context.machine.budget.for_records / 32) {
    // An index takes up to 8 times the bytes of its rows.
    stage.join = join;
    stage.join->is_broadcast = false;
    stage.note(stage.shuffle->why,
               "broadcast: one rank has it all, so no row moves if its keys are unique");
  }
}

}  // namespace hmr::detail::plan
