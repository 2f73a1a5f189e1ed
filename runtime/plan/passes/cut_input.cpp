// Fixes what the later passes depend on: the splits, the buckets, and the phases' profile keys.
#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"
#include "plan/lambdas.hpp"
#include "plan/passes.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

// Changing this would change the bits of reproducible results.
constexpr SplitSizing kFixedGrain{std::nullopt, 16, 16};

// Each worker gets several buckets, to even out their sizes. A large input gets enough that a
// bucket's table stays in cache, but not so many that the shuffle blocks become tiny.
std::uint32_t bucket_count(const Scan& scan, const Machine& machine) {
  constexpr std::uint64_t kForLargeInput = 512;
  constexpr std::uint64_t kMostToEvenOut = 16384;  // every table is cut into this many blocks
  const std::uint64_t for_input =
      std::max(std::min(scan.splits, kForLargeInput / 2), scan.bytes >> 21);
  const std::uint64_t wanted = std::max({machine.cores, std::min(4 * machine.cores, kMostToEvenOut),
                                         std::min(for_input, kForLargeInput)});
  // A power of two for each rank, so that the buckets of two shuffles nest.
  return machine.ranks * std::bit_ceil(divide_up(wanted, machine.ranks));
}

}  // namespace

void cut_input(Stage& stage, const PlanContext& context) {
  Scan& scan = stage.scan;
  if (scan.listed) {
    const auto split_bytes = stage.is_reproducible
                                 ? std::nullopt
                                 : setting_of(stage, context, &StageConfig::split_bytes);
    scan.listed->cut(stage.is_reproducible
                         ? kFixedGrain
                         : SplitSizing{split_bytes, context.machine.cores, scan.splits_per_worker});
    scan.splits = scan.listed->splits();
    scan.bytes = scan.listed->bytes();
    if (split_bytes) {
      stage.note(scan.why, "grain: {} asks for {}",
                 source_of_setting(stage, &StageConfig::split_bytes, "HMR_SPLIT_BYTES"),
                 Bytes{*split_bytes});
    }
  } else {
    scan.splits = scan.stored->splits;
    scan.bytes = scan.stored->bytes;
  }
  if (stage.shuffle && stage.ending == Ending::kReduceByKey) {
    stage.shuffle->buckets = bucket_count(scan, context.machine);
  }

  for (Work& map : stage.maps) {
    map.key = fmt::format("{} > {} > {}", &map == &stage.maps.front() ? scan.name : "a map",
                          name_uses(lambdas_of(map.steps)), stage.output);
  }
  if (stage.reduce) stage.reduce->key = "a shuffle > " + stage.output;
}

}  // namespace hmr::detail::plan
