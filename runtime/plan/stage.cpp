#include "plan/stage.hpp"

#include <algorithm>

namespace hmr::detail::plan {

bool Stage::shuffles_by_key() const {
  return ending == Ending::kReduceByKey ||
         (op && op->required_distribution() == PhysicalOperator::Distribution::kByKeyHash);
}

bool Stage::has_partitioned_inputs() const {
  return input_partitioning[0].is_by_key() && (!other || input_partitioning[1].is_by_key());
}

bool Stage::streams_on_gpus() const {
  const DatasetPtr& read = join ? second_side()->stored : scan.stored;
  if (read && read->streamed && !read->streamed->has_kernels) return false;
  if (join) return join->fits_gpus;
  return std::ranges::all_of(maps,
                             [](const Work& map) { return map.has_kernels || map.steps.empty(); });
}

Partitioning Stage::partitioning_after_maps() const {
  const auto keeps_keys = [](const Work& map) {
    return std::ranges::all_of(map.steps, [](const Step& step) { return step.kernel->keeps_keys; });
  };
  return scan.stored && std::ranges::all_of(maps, keeps_keys) ? scan.stored->partitioning
                                                              : Partitioning();
}

Partitioning Stage::expected_partitioning() const {
  using Result = PhysicalOperator::ResultPartitioning;
  if (ending == Ending::kReduceByKey) return {shuffle_node().buckets, true};
  if (!op) return partitioning_after_maps();

  const std::uint32_t buckets =
      std::max(input_partitioning[0].buckets, input_partitioning[1].buckets);
  if (op->result_partitioning() == Result::kNone) return {};
  if (op->result_partitioning() == Result::kAsInputs) {
    return {has_partitioned_inputs() ? buckets : 0};
  }
  if (join && join->strategy != JoinStrategy::kPartitioned) {
    const bool has_any_keys =
        join->strategy == JoinStrategy::kBroadcast && marks_matches(join->kind, join->builds_left);
    return {has_any_keys ? 0 : input_partitioning[join->builds_left ? 1 : 0].buckets};
  }
  return {std::max(buckets, 1U)};
}

}  // namespace hmr::detail::plan
