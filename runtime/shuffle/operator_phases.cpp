#include "shuffle/operator_phases.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/key_index.hpp"
#include "data/select_rows.hpp"
#include "exec/maps.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

std::uint64_t load_of(const StoredBatches* data) {
  return data != nullptr ? SpillableBatches::load_of(data->rows(), data->bytes()) : 0;
}

// Neighbouring pieces are dealt together, or a bucket's parcels would be too small to pay. Those
// that go to disk are the better, the larger they are.
std::vector<SplitRun> bundles_of(const Engine& engine, const StoredBatches& data) {
  constexpr std::uint64_t kCachedLoad = std::uint64_t{14} << 20;
  const Budget& budget = engine.budget();
  const bool may_spill = data.bytes() / engine.size() > budget.for_records / 2;
  const std::uint64_t load =
      may_spill ? budget.per_worker : std::min(kCachedLoad, budget.per_worker);
  const std::uint64_t by_size = load / (load_of(&data) / (data.splits() + 1) + 1);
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

}  // namespace

std::size_t OperatorPhases::buckets_for(const StoredBatches& data,
                                        const StoredBatches* other) const {
  constexpr std::uint64_t kRowsPerBucket = std::uint64_t{16} << 10;  // within a core's cache
  constexpr std::uint64_t kMostForSpeed = 256;                       // beyond, parcels become tiny
  constexpr std::uint64_t kMostForMemory = 512;  // beyond, a second pass costs less than they do
  const std::uint64_t rows = data.rows() + (other != nullptr ? other->rows() : 0);
  const std::uint64_t for_memory =
      (load_of(&data) + load_of(other)) / engine.budget().per_worker * 3 / 2;
  return round_up(std::max({std::min(rows / kRowsPerBucket, kMostForSpeed),
                            std::min(for_memory, kMostForMemory), 4 * engine.sizing().workers}),
                  engine.size());
}

std::size_t OperatorPhases::rows_per_piece(std::uint64_t row_bytes) {
  constexpr std::uint64_t kMostRows = std::uint64_t{64} << 10;
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 20;
  return std::clamp<std::uint64_t>(kMostBytes / (row_bytes + 1), 1, kMostRows);
}

Batch OperatorPhases::copy_of_all(const StoredBatches& data) const {
  const std::vector<SplitRun> runs = data.runs();
  Buffer mine;
  on_all_ranks(engine.channel(), [&] {
    Buffers of_runs;
    for (const auto& [splits, holder] : runs) {
      if (holder != engine.rank()) continue;
      std::vector<Batch> pieces;
      for (std::uint64_t split = splits.begin; split < splits.end; ++split) {
        pieces.push_back(data.entries()[split].piece.batch());
      }
      of_runs.push_back(concatenate(data.schema(), pieces).bytes());
    }
    mine = join_buffers(of_runs);
  });
  std::vector<Buffers> by_rank;
  for (const Buffer& joined : all_gather_buffers(engine.channel(), mine)) {
    by_rank.push_back(split_buffers(joined));
  }
  std::vector<std::size_t> taken(by_rank.size());
  std::vector<Batch> batches;
  batches.reserve(runs.size());
  for (const SplitRun& run : runs) {
    batches.push_back(Batch::decode(data.schema(), by_rank[run.holder][taken[run.holder]++]));
  }
  return concatenate(data.schema(), batches);
}

Batch OperatorPhases::sample(const StoredBatches& data, std::size_t buckets,
                             std::vector<std::uint64_t>& positions) const {
  positions = sample_positions(
      data.rows(), engine.partitioner().sample_size(data.rows(), data.bytes(), buckets));
  const OperatorPhases sampler{engine, "sample for " + name, exchange_options, data.schema()};
  return copy_of_all(
      *sampler
           .make_from(data,
                      [&](const Batch& batch, std::uint64_t first_row, const Keep& keep) {
                        keep(rows_among(batch, first_row, positions));
                      })
           ->data);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it may be the last owner
Dealt OperatorPhases::deal(
    StoredPtr data, std::size_t buckets,
    const std::function<void(const Batch&, std::uint64_t, const Send&)>& route) const {
  const std::vector<SplitRun> bundles = bundles_of(engine, *data);
  std::vector<SplitRun> tasks;
  tasks.reserve(bundles.size());
  for (const SplitRun& bundle : bundles) {
    tasks.push_back({{tasks.size(), tasks.size() + 1}, bundle.holder});
  }
  Dealt dealt{data->schema(),
              std::make_unique<PartitionBuffers>(engine.buffer_manager(), buckets,
                                                 data->bytes() / engine.sizing().workers)};
  const bool is_last_owner = data.use_count() == 1;
  const auto run = [&](std::uint64_t task, Slot& /*slot*/, Exchange& exchange) {
    const auto [first, last] = bundles[task].splits;
    std::vector<Batch> pieces;
    for (std::uint64_t split = first; split < last; ++split) {
      pieces.push_back(data->entries()[split].piece.batch());
      if (is_last_owner) data->forget(split);
    }
    const Batch bundle = concatenate(data->schema(), std::exchange(pieces, {}));
    Order order{task, 0};
    const auto take = [&](std::size_t bucket, const Batch& part) {
      exchange.send(bucket, {order, part.bytes()});
      ++order.part;
    };
    const auto room = [&](std::size_t bucket, std::size_t bytes) {
      const bool is_own = owner_of(bucket, engine.size()) == engine.rank();
      return is_own ? dealt.bins->room_for(bucket, bytes) : Buffer();
    };
    route(bundle, data->entries()[first].first_row, {take, room});
  };
  run_phase(engine, {.label = PhaseLabel{.name = "route to " + name, .is_shuffle = true},
                     .splits = std::move(tasks),
                     .run = run,
                     .exchange_options = exchange_options,
                     .receiver = dealt.bins->receiver()});
  data.reset();
  return dealt;
}

Dealt OperatorPhases::deal_by_key(StoredPtr data, const Keying& keying, std::size_t buckets) const {
  return deal(std::move(data), buckets,
              [&](const Batch& batch, std::uint64_t /*first_row*/, const Send& send) {
                scatter({&batch, 1}, buckets_by_key(batch, keying, buckets), buckets, send);
              });
}

std::shared_ptr<MaterializedDataset> OperatorPhases::make(
    std::vector<SplitRun> tasks,
    const std::function<void(std::uint64_t, const Keep&)>& work) const {
  PartitionBuffers made(engine.buffer_manager(), SpillArena::kPersistent);
  const auto run = [&](std::uint64_t task, Slot& /*slot*/, Exchange& /*exchange*/) {
    Order order{task, 0};
    work(task, [&](const Batch& batch) {
      if (batch.rows() != 0) made.add(0, {order, batch.bytes()});
      ++order.part;
    });
  };
  return store(engine, run_phase(engine, {PhaseLabel{name}, std::move(tasks), run}).total, made,
               result, std::make_shared<Residency>());
}

std::shared_ptr<MaterializedDataset> OperatorPhases::make_from(
    const StoredBatches& data,
    const std::function<void(const Batch&, std::uint64_t, const Keep&)>& work,
    bool consumes) const {
  return make(data.runs(), [&](std::uint64_t split, const Keep& keep) {
    const StoredBatches::Entry& entry = data.entries()[split];
    work(entry.piece.batch(), entry.first_row, keep);
    if (consumes) data.forget(split);
  });
}

}  // namespace hmr::detail
