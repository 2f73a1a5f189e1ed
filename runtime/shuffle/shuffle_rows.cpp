#include "shuffle/shuffle_rows.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/key_hash.hpp"
#include "data/select_rows.hpp"
#include "exec/phase.hpp"
#include "gpu/operators/sort.hpp"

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

// One bucket is not partitioned at all. Several GPUs get a few each, to even out their sizes.
std::uint64_t buckets_for_gpus(const Engine& engine, std::uint64_t working_set) {
  const plan::Machine& machine = engine.context().machine;
  const std::uint64_t room = std::min(machine.gpu_bytes / 2, machine.budget.for_records);
  if (machine.gpus == 1 && working_set <= room) return 1;
  return std::max(4 * machine.gpus, divide_up(working_set, room / (2 * kStreamSlots) + 1));
}

Async<BucketSlices> route_by_hash(const KeyLayout& layout, std::uint32_t buckets,
                                  StreamSlot& stream_slot, const DeviceBatch& batch,
                                  std::uint64_t /*first_row*/) {
  if (buckets == 1) co_return BucketSlices::all_of(batch);
  auto* const bucket_of_row = stream_slot.allocate_array<std::uint32_t>(batch.rows());
  stream_slot.run(FindHashBuckets{key_of(batch, layout), buckets, bucket_of_row});
  BucketSlices routed;
  routed.slices = co_await partition_rows(stream_slot, batch, bucket_of_row, buckets);
  co_return routed;
}

// Routes a run of bundles on a GPU.
struct GpuRouter {
  const OperatorContext& context;
  const StoredBatches& data;
  Shuffle& shuffle;
  const RouteOnGpu& route;
  std::span<const SplitRun> bundles;
  bool frees_input;

  Async<> run(Partition tasks, StreamSlot& stream_slot, Exchange& exchange) const {
    const Partition pieces{bundles[tasks.begin].splits.begin, bundles[tasks.end - 1].splits.end};
    const Order order{tasks.begin, 0};
    const DeviceInput input = co_await load(stream_slot, data, pieces);
    if (input.records == 0) co_return;
    const BucketSlices rows =
        co_await route(stream_slot, input.rows(), data.entries()[pieces.begin].first_row);
    const std::function<void(std::size_t, ShuffleBlock)> send =
        std::bind_front(&Shuffle::send, &shuffle, std::ref(exchange));
    const bool is_direct =
        is_worth_sending_directly(context.engine, context.exchange_options.channel, rows);
    const bool by_files = context.exchange_options.channel == ChannelKind::kFiles;
    const Partition kept{0, by_files ? 0 : shuffle.buckets()};
    co_await shuffle.write_from_gpu(stream_slot, order, rows, kept, is_direct, send);
    for (auto piece = pieces.begin; frees_input && piece < pieces.end; ++piece) data.forget(piece);
  }
};

Async<DeviceBatch> make_from_buckets(const std::vector<Shuffle*>& shuffles,
                                     Shuffle::PartOrder part_order, const MakeFromBuckets& make,
                                     Partition buckets, StreamSlot& stream_slot) {
  std::vector<DeviceBatch> sides;
  for (const Shuffle* shuffle : shuffles) {
    const DeviceBatch side = co_await shuffle->load(stream_slot, buckets, part_order);
    sides.push_back(side);
  }
  co_return co_await make(stream_slot, buckets, sides);
}

}  // namespace

std::size_t choose_bucket_count(const OperatorContext& context, const OperatorInput& left,
                                const OperatorInput& right) {
  const Engine& engine = context.engine;
  constexpr std::uint64_t kRowsPerBucket = std::uint64_t{16} << 10;  // these fit in a core's cache
  constexpr std::uint64_t kMostForSpeed = 256;   // with more, the blocks become too small
  constexpr std::uint64_t kMostForMemory = 512;  // with more, a second pass is cheaper
  const std::uint64_t rows = left.data->rows() + (right.data ? right.data->rows() : 0);
  const std::uint64_t working_set =
      working_set_of(left.data.get()) + working_set_of(right.data.get());
  if (context.devices.use == DeviceUse::kGpus &&
      std::cmp_greater_equal(engine.gpus_in_job(), engine.size())) {
    return round_up(std::min(buckets_for_gpus(engine, working_set), kMostForMemory), engine.size());
  }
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
                                      BucketOwners owners, const RouteRows& route,
                                      const RouteOnGpu& on_gpus) {
  Engine& engine = context.engine;
  const std::vector<SplitRun> bundles = bundles_of(engine, *data);
  std::vector<int> holders(bundles.size());
  std::ranges::transform(bundles, holders.begin(), &SplitRun::holder);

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
  PhaseWork phase{.label = PhaseLabel{.name = "route to " + context.name, .is_shuffle = true},
                  .splits = tasks_on(holders),
                  .run = run,
                  .exchange_options = context.exchange_options,
                  .receiver = shuffle->receiver()};
  const GpuRouter router{context, *data, *shuffle, on_gpus, bundles, is_last_owner};
  if (on_gpus) phase.gpu.emplace().run = std::bind_front(&GpuRouter::run, &router);
  context.run(std::move(phase), {data->bytes(), data.get(),
                                 [&](std::uint64_t task) { return bundles[task].splits; }});
  data.reset();
  return shuffle;
}

std::unique_ptr<Shuffle> shuffle_by_key(const OperatorContext& context, OperatorInput input,
                                        const Keying& keying, std::size_t buckets) {
  BucketOwners owners = hash_bucket_owners(buckets, context.engine.size());
  StoredPtr data = std::move(input.data);
  const bool is_on_host = !context.devices.uses_gpus() || context.input.absent_share == 1;
  if (input.partitioning.is_by_key() && is_on_host) {
    return partition_locally(context, data, keying, std::move(owners));
  }
  return shuffle_rows(
      context, std::move(data), std::move(owners),
      [&](const Batch& batch, std::uint64_t /*first_row*/, ShuffleWriter& writer) {
        writer.write(batch, buckets_by_key(batch, keying, buckets));
      },
      std::bind_front(route_by_hash, keying.layout, buckets));
}

GpuProducer read_buckets_on_gpus(const std::vector<Shuffle*>& shuffles,
                                 Shuffle::PartOrder part_order, MakeFromBuckets make) {
  GpuProducer producer;
  for (const Shuffle* shuffle : shuffles) producer.bytes += shuffle->expected_bytes();
  producer.make = std::bind_front(make_from_buckets, shuffles, part_order, std::move(make));
  producer.free_input = [shuffles](Partition buckets) {
    for (Shuffle* shuffle : shuffles) shuffle->drop(buckets);
  };
  return producer;
}

}  // namespace hmr::detail
