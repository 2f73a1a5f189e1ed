#include "shuffle/shuffle_rows.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/key_hash.hpp"
#include "data/select_rows.hpp"
#include "exec/phase.hpp"

namespace hmr::detail {
namespace {

std::uint64_t working_set_of(const StoredBatches* data) {
  return data != nullptr ? SpillableBatches::working_set_of(data->rows(), data->bytes()) : 0;
}

// One task shuffles a bundle of neighbouring pieces, since one piece would give blocks that are
// too small. A bundle fits in the cache, unless its blocks may spill: then larger is better.
std::vector<SplitRun> bundles_of(const Engine& engine, const StoredBatches& data) {
  constexpr std::uint64_t kCachedBytes = std::uint64_t{14} << 20;
  const Budget& budget = engine.budget();
  const bool may_spill = data.bytes() / engine.size() > budget.for_records / 2;
  const std::uint64_t bytes =
      may_spill ? budget.per_worker : std::min(kCachedBytes, budget.per_worker);
  const std::uint64_t by_size = bytes / (working_set_of(&data) / (data.splits() + 1) + 1);
  const std::uint64_t pieces =
      std::max<std::uint64_t>(1, std::min(by_size, data.splits() / (8 * engine.sizing().workers)));

  std::vector<SplitRun> bundles;
  for (const auto& [splits, holder] : data.runs()) {
    for (std::uint64_t first = splits.begin; first < splits.end; first += pieces) {
      bundles.push_back({{first, std::min(first + pieces, splits.end)}, holder});
    }
  }
  return bundles;
}

// Each piece of a partitioned dataset covers a narrow range of hashes on its own rank. It mostly
// falls within one bucket, which then shares its memory.
std::unique_ptr<Shuffle> partition_locally(const OperatorContext& context, const StoredPtr& data,
                                           const Keying& keying, BucketOwners owners) {
  auto shuffle =
      std::make_unique<Shuffle>(context.engine, data->schema(), std::move(owners), data->bytes());
  const bool is_last_owner = data.use_count() == 1;
  const auto run = [&](std::uint64_t split, Slot& /*slot*/, Exchange& exchange) {
    const Piece& piece = data->entries()[split].piece;
    const Batch batch = piece.batch();
    const std::vector<std::uint32_t> buckets = buckets_by_key(batch, keying, shuffle->buckets());
    const bool has_one_bucket =
        !buckets.empty() &&
        std::ranges::adjacent_find(buckets, std::not_equal_to()) == buckets.end();
    if (has_one_bucket && !piece.is_on_device()) {
      shuffle->adopt(buckets.front(), {{split, 0}, piece.buffer()});
    } else {
      ShuffleWriter(*shuffle, exchange, split).write(batch, buckets);
    }
    if (is_last_owner) data->forget(split);
  };
  run_phase(context.engine,
            {.label = PhaseLabel{.name = "local buckets for " + context.name, .is_shuffle = true},
             .splits = data->runs(),
             .run = run,
             .receiver = shuffle->receiver()});
  return shuffle;
}

}  // namespace

std::size_t choose_bucket_count(const Engine& engine, const OperatorInput& left,
                                const OperatorInput& right) {
  constexpr std::uint64_t kRowsPerBucket = std::uint64_t{16} << 10;  // these fit in a core's cache
  constexpr std::uint64_t kMostForSpeed = 256;   // with more, the blocks become too small
  constexpr std::uint64_t kMostForMemory = 512;  // with more, a second pass is cheaper
  const std::uint64_t rows = left.data->rows() + (right.data ? right.data->rows() : 0);
  const std::uint64_t working_set =
      working_set_of(left.data.get()) + working_set_of(right.data.get());
  const std::uint64_t wanted =
      round_up(std::max({std::min(rows / kRowsPerBucket, kMostForSpeed),
                         std::min(working_set / engine.budget().per_worker * 3 / 2, kMostForMemory),
                         4 * engine.sizing().workers}),
               engine.size());

  const auto [fewer, more] = std::minmax(left.partitioning.buckets, right.partitioning.buckets);
  if (fewer >= wanted) return fewer;
  return std::max<std::uint64_t>(more, wanted);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it may be the last owner
std::unique_ptr<Shuffle> shuffle_rows(const OperatorContext& context, StoredPtr data,
                                      BucketOwners owners, const RouteRows& route) {
  Engine& engine = context.engine;
  const std::vector<SplitRun> bundles = bundles_of(engine, *data);
  std::vector<SplitRun> tasks;
  tasks.reserve(bundles.size());
  for (const SplitRun& bundle : bundles) {
    tasks.push_back({{tasks.size(), tasks.size() + 1}, bundle.holder});
  }

  auto shuffle =
      std::make_unique<Shuffle>(engine, data->schema(), std::move(owners), data->bytes());
  const bool is_last_owner = data.use_count() == 1;
  const auto run = [&](std::uint64_t task, Slot& /*slot*/, Exchange& exchange) {
    const auto [first, last] = bundles[task].splits;
    std::vector<Batch> pieces;
    for (std::uint64_t split = first; split < last; ++split) {
      pieces.push_back(data->entries()[split].piece.batch());
      if (is_last_owner) data->forget(split);
    }
    const Batch bundle = concatenate(data->schema(), std::exchange(pieces, {}));
    ShuffleWriter writer(*shuffle, exchange, task);
    route(bundle, data->entries()[first].first_row, writer);
  };
  run_phase(engine, {.label = PhaseLabel{.name = "route to " + context.name, .is_shuffle = true},
                     .splits = std::move(tasks),
                     .run = run,
                     .exchange_options = context.exchange_options,
                     .receiver = shuffle->receiver()});
  data.reset();
  return shuffle;
}

std::unique_ptr<Shuffle> shuffle_by_key(const OperatorContext& context, OperatorInput input,
                                        const Keying& keying, std::size_t buckets) {
  BucketOwners owners = hash_bucket_owners(buckets, context.engine.size());
  StoredPtr data = std::move(input.data);
  if (input.partitioning.is_by_key()) {
    return partition_locally(context, data, keying, std::move(owners));
  }
  return shuffle_rows(context, std::move(data), std::move(owners),
                      [&](const Batch& batch, std::uint64_t /*first_row*/, ShuffleWriter& writer) {
                        writer.write(batch, buckets_by_key(batch, keying, buckets));
                      });
}

}  // namespace hmr::detail
