#include "engine/sample_sort.hpp"

#include <algorithm>
#include <random>
#include <span>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/sort_rows.hpp"

namespace hmr::detail {
namespace {

constexpr std::uint64_t kSamplesPerRange = 32;
constexpr std::uint64_t kRowsPerRange = std::uint64_t{16} << 10;  // sorts within a core's cache
constexpr std::uint64_t kMostRangesForSize = 256;                 // beyond, parcels become tiny
constexpr std::size_t kRowsPerPiece = std::size_t{64} << 10;

std::size_t range_count(const Engine& engine, std::uint64_t rows) {
  const std::uint64_t for_size = std::min(rows / kRowsPerRange, kMostRangesForSize);
  return round_up(std::max(for_size, 4 * engine.grain().workers), engine.size());
}

// One from each of `count` equal stretches, so that no period in the data can fool it. All ranks
// draw the same.
std::vector<std::uint64_t> sample_positions(std::uint64_t rows, std::uint64_t count) {
  std::mt19937_64 random(rows);
  std::vector<std::uint64_t> positions(std::min(count, rows));
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::uint64_t start = share_start(rows, positions.size(), i);
    positions[i] = start + random() % (share_start(rows, positions.size(), i + 1) - start);
  }
  return positions;
}

// Collective. The rows at `positions`, in that order.
Batch fetch_rows(Engine& engine, const Stored& data, std::span<const std::uint64_t> positions) {
  const Schema schema = data.schema();
  std::vector<Batch> held;
  std::vector<RowRef> mine;
  std::vector<RowRef> from_ranks;
  std::vector<std::uint32_t> taken(engine.size());
  for (const std::uint64_t position : positions) {
    const int holder = data.holder_of_row(position);
    from_ranks.push_back({static_cast<std::uint32_t>(holder), taken[holder]++});
    if (holder != engine.rank()) continue;
    const Stored::Entry& entry = data.entries().with_row(position);
    mine.push_back({static_cast<std::uint32_t>(held.size()),
                    static_cast<std::uint32_t>(position - entry.first_row)});
    held.push_back(entry.piece.batch());
  }
  std::vector<Batch> by_rank;
  for (Buffer& bytes :
       all_gather_buffers(engine.channel(), select_rows(schema, held, mine).bytes())) {
    by_rank.push_back(Batch::decode(schema, std::move(bytes)));
  }
  return select_rows(schema, by_rank, from_ranks);
}

Inbox send_to_ranges(Engine& engine, const Stored& input, const Ordering& ordering,
                     std::size_t ranges, const Carriage& carriage) {
  const auto positions = sample_positions(input.rows(), ranges * kSamplesPerRange);
  const Splitters splitters(fetch_rows(engine, input, positions), positions, ranges, ordering);
  const auto route = [&](std::uint64_t split, Slot& /*slot*/, Exchange& exchange) {
    const Stored::Entry& entry = input.entries()[split];
    const Batch batch = entry.piece.batch();
    scatter(batch, splitters.ranges_of(batch, entry.first_row), ranges,
            [&](std::size_t range, const Batch& part) {
              exchange.send(range, {{split, 0}, part.bytes()});
            });
  };
  const PhaseWork work{.label = {.name = "route to sort", .is_shuffle = true},
                       .splits = input.runs(),
                       .run = route,
                       .carriage = carriage};
  return run_phase(engine, work).inbox;
}

}  // namespace

std::shared_ptr<Held> sample_sort(Engine& engine, plan::Stage stage) {
  const Schema schema = stage.schema;
  const Ordering& ordering = *stage.ordering;
  const Carriage carriage = engine.carriage(stage.shuffle_node().channel);
  std::shared_ptr<const Stored> input = store_maps(engine, std::exchange(stage, {}))->data;
  const std::size_t ranges = range_count(engine, input->rows());
  Inbox routed = send_to_ranges(engine, *input, ordering, ranges, carriage);
  input.reset();

  const auto sort_range = [&](std::uint64_t range, Slot& /*slot*/, Exchange& exchange) {
    const auto parcels = routed.find(range);
    if (parcels == routed.end()) return;
    const std::vector<Batch> batches = decode_all(schema, std::exchange(parcels->second, {}));
    const std::vector<RowRef> sorted = sort_rows(batches, ordering);
    for (std::size_t first = 0; first < sorted.size(); first += kRowsPerPiece) {
      const auto rows =
          std::span(sorted).subspan(first, std::min(kRowsPerPiece, sorted.size() - first));
      exchange.keep({{range, first}, select_rows(schema, batches, rows).bytes()});
    }
  };
  const PhaseWork work{{"sort"}, bucket_runs(ranges, engine.size()), sort_range};
  return store(engine, run_phase(engine, work), schema, std::make_shared<Residency>());
}

}  // namespace hmr::detail
