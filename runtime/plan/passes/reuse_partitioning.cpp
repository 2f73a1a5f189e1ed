// Records that are partitioned by a key are not sent again for that key.
#include <algorithm>

#include "plan/passes.hpp"

namespace hmr::detail::plan {

void reuse_partitioning(Stage& stage, const PlanContext& /*context*/) {
  stage.input_partitioning = {stage.partitioning_after_maps(),
                              stage.other ? stage.other->stored->partitioning : Partitioning()};
  if (!stage.shuffle || !stage.shuffles_by_key()) return;

  Shuffle& shuffle = *stage.shuffle;
  const auto [left, right] = stage.input_partitioning;
  if (stage.has_partitioned_inputs()) {
    shuffle.route = Shuffle::kNone;
    // With the input's buckets, each piece falls into one of them and is not cut.
    if (!stage.op) shuffle.buckets = std::max(shuffle.buckets, left.buckets);
    stage.note(shuffle.why, "locality: {} partitioned by these keys already",
               stage.other ? "both sides are" : "the input is");
  } else if (left.is_by_key() || right.is_by_key()) {
    stage.note(shuffle.why, "locality: the {} side is partitioned by these keys, and stays",
               left.is_by_key() ? "left" : "right");
  }
}

}  // namespace hmr::detail::plan
