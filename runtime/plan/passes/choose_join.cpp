// Chooses a join's build side and its strategy. The probe side need not move if the build side is
// small enough to broadcast, or if the equal keys of both sides lie on the same rank.
#include <algorithm>

#include "plan/passes.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

const MaterializedDataset& side_of(const Stage& stage, bool is_left) {
  return is_left ? *stage.input->stored : *stage.other->stored;
}

// The most that a side and its index take, if a later action wants `more` bytes of each row.
std::uint64_t indexed_bytes(const MaterializedDataset& side, std::uint64_t more = 0) {
  constexpr std::uint64_t kIndexBytesPerRow = 36;
  return side.bytes + side.rows() * (kIndexBytesPerRow + more);
}

bool builds_left_in_place(const Stage& stage, const Join& join) {
  if (stage.second_side()->stored->streamed) return join.is_left_first;
  // Any other join than an inner one must mark its matches if it indexes its left side.
  const std::uint64_t handicap = join.kind == JoinKind::kInner ? 1 : 2;
  return !join.has_canonical_order &&
         handicap * indexed_bytes(side_of(stage, true)) < indexed_bytes(side_of(stage, false));
}

void run_in_place(const Stage& stage, Join& join, JoinStrategy strategy, const Machine& machine) {
  join.strategy = strategy;
  join.builds_left = builds_left_in_place(stage, join);
  const std::optional<StreamedRecords>& before = side_of(stage, !join.builds_left).streamed;
  const std::uint64_t needed = indexed_bytes(side_of(stage, join.builds_left)) /
                                   (strategy == JoinStrategy::kLocal ? machine.ranks : 1) +
                               (before ? before->index_bytes : 0);
  const bool has_kernels = stage.reduce_work().has_kernels && machine.gpus != 0;
  join.fits_gpus = has_kernels && needed <= machine.gpu_bytes_for_indexes();
}

}  // namespace

bool is_worth_streaming(const MaterializedDataset& first, double probe_rows,
                        std::uint64_t index_room, const Machine& machine) {
  // An index of so few rows is quick to build, however small the other side is.
  constexpr double kFewRows = 1 << 16;
  const double copies = std::max(machine.ranks - 1, 1);
  return indexed_bytes(first) <= index_room &&
         static_cast<double>(first.rows()) * copies <= std::max(2 * probe_rows, kFewRows);
}

bool can_probe_stream(const Stage& stage, const PlanContext& context) {
  constexpr std::uint64_t kMostProbes = 16;  // each takes some of a worker's stack and cache
  const MaterializedDataset& first = *stage.first_side()->stored;
  const std::optional<StreamedRecords>& second = stage.second_side()->stored->streamed;
  if (!stage.join || !second || second->probes >= kMostProbes) return false;
  const std::uint64_t room = stage.join->index_room;
  return choice_of(stage, context, &StageConfig::join) == JoinMethod::kBroadcast
             ? first.rows() <= stage.second_side()->stored->rows()
             : is_worth_streaming(first, stage.second_side()->estimate.rows, room,
                                  context.machine) &&
                   indexed_bytes(first) + second->index_bytes <= room;
}

void choose_build_side(Stage& stage, const PlanContext& context) {
  if (!stage.join || !stage.shuffle) return;
  Join& join = *stage.join;
  Reasons& why = stage.shuffle->why;
  join.has_canonical_order = needs_canonical_order(stage, context);
  if (join.has_canonical_order) join.choices = nullptr;
  if (context.settings.is_reproducible)
    return stage.note(why, "broadcast: not in reproducible mode");
  if (join.has_canonical_order) stage.note(why, "order: then sorted by hash, as in a rerun");
  join.builds_left = !join.has_canonical_order && join.kind != JoinKind::kSemi &&
                     join.kind != JoinKind::kAnti && stage.scan.bytes < stage.other->stored->bytes;
  const JoinMethod wanted = choice_of(stage, context, &StageConfig::join);
  if (wanted == JoinMethod::kAuto) return;
  stage.note(why, "broadcast: {} asks for {}",
             source_of_setting(stage, &StageConfig::join, "HMR_JOIN"), name_of(wanted));
  if (wanted == JoinMethod::kBroadcast) {
    run_in_place(stage, join, JoinStrategy::kBroadcast, context.machine);
  }
}

void join_in_place(Stage& stage, const PlanContext& context) {
  if (!stage.join || !stage.shuffle ||
      choice_of(stage, context, &StageConfig::join) != JoinMethod::kAuto)
    return;
  if (context.settings.is_reproducible) return;
  Join& join = *stage.join;
  Reasons& why = stage.shuffle->why;
  const Machine& machine = context.machine;
  const bool builds_left = builds_left_in_place(stage, join);
  const char* const side = builds_left ? "left" : "right";
  const MaterializedDataset& build = side_of(stage, builds_left);
  const MaterializedDataset& probe = side_of(stage, !builds_left);
  const std::uint64_t needed = indexed_bytes(build, join.pruned_row_bytes.at(builds_left ? 0 : 1));
  const std::uint64_t room = join.index_room;

  if (stage.shuffle->route == Shuffle::kNone) {
    // A rank may have twice its share of the rows.
    if (!probe.streamed && needed / machine.ranks > room / 2) return;
    stage.note(why, "broadcast: none; each rank indexes its own {} rows", side);
    return run_in_place(stage, join, JoinStrategy::kLocal, machine);
  }
  if (probe.streamed) {
    stage.note(why, "broadcast: the {} side has {}, and the other probes it as it is made", side,
               Bytes{build.bytes});
    return run_in_place(stage, join, JoinStrategy::kBroadcast, machine);
  }
  const std::uint64_t limit = (build.bytes + probe.bytes) / machine.ranks;
  stage.note(why, "broadcast: the {} side has {}, or {} with its index; the limits are {} and {}",
             side, Bytes{build.bytes}, Bytes{needed}, Bytes{limit}, Bytes{room});
  if (build.bytes <= limit && needed <= room) {
    run_in_place(stage, join, JoinStrategy::kBroadcast, machine);
  }
}

}  // namespace hmr::detail::plan
