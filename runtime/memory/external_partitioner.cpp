#include "memory/external_partitioner.hpp"

#include <algorithm>
#include <utility>

#include "data/key_hash.hpp"
#include "data/key_index.hpp"
#include "data/scatter.hpp"
#include "data/sort_rows.hpp"
#include "data/splitter_index.hpp"

namespace hmr::detail {
namespace {

// Returns the last hash of each part. A hash that occurs twice in the sample gets a part of its
// own.
std::vector<std::uint64_t> choose_splitters(std::vector<std::uint64_t> hashes, std::size_t parts) {
  std::ranges::sort(hashes);
  std::vector<std::uint64_t> splitters;
  for (std::size_t part = 1; part < parts; ++part) {
    const std::size_t at = std::max<std::size_t>(part * hashes.size() / parts, 1) - 1;
    if (hashes[at] == hashes[at + 1] && hashes[at] != 0) splitters.push_back(hashes[at] - 1);
    splitters.push_back(hashes[at]);
  }
  std::ranges::sort(splitters);
  splitters.erase(std::ranges::unique(splitters).begin(), splitters.end());
  return splitters;
}

}  // namespace

std::size_t ExternalPartitioner::parts_for(std::uint64_t times) {
  constexpr std::uint64_t kMostParts = 32;  // more parts would have tiny batches
  return std::min(2 * (times + 1), kMostParts);
}

std::uint64_t ExternalPartitioner::sample_size(std::uint64_t rows, std::uint64_t bytes,
                                               std::size_t parts) const {
  constexpr std::uint64_t kRowsPerPart = 32;
  const std::uint64_t row_bytes = bytes / std::max<std::uint64_t>(rows, 1) + 1;
  return parts * std::clamp<std::uint64_t>(streaming_bytes() / row_bytes / parts, 1, kRowsPerPart);
}

std::vector<SpillableBatches> ExternalPartitioner::divide(SpillableBatches input, std::size_t parts,
                                                          const Choose& choose) const {
  SpillArena arena(buffer_manager_, SpillArena::kTransient);
  std::vector<SpillableBatches> by_part(parts, SpillableBatches(input.schema()));
  // The exchange frees the input on return, and not only at the end of the caller's expression.
  std::exchange(input, by_part.front())
      .for_each(bytes_ / 2, [&](const Batch& batch, std::uint64_t first_row) {
        scatter({&batch, 1}, choose(batch, first_row), parts,
                {[&](std::size_t part, const Batch& rows) {
                  by_part[part].add(arena.put(rows.bytes()));
                }});
      });
  return by_part;
}

void ExternalPartitioner::sort(SpillableBatches input, const Ordering& ordering,
                               const VisitSorted& visit) const {
  if (input.working_set() <= bytes_ || input.rows() <= 1) {
    const Batch batch = input.take_all();
    return visit(batch, sort_rows(batch, ordering));
  }
  const std::size_t parts = parts_for(input.working_set() / bytes_);
  const auto positions =
      sample_positions(input.rows(), sample_size(input.rows(), input.bytes(), parts));
  const Splitters splitters(input.rows_at(positions), positions, parts, ordering);
  for (SpillableBatches& part :
       divide(std::move(input), parts, std::bind_front(&Splitters::ranges_of, &splitters))) {
    sort(std::move(part), ordering, visit);
  }
}

struct ExternalPartitioner::KeyPartitioning {
  const ExternalPartitioner& partitioner;
  std::size_t held_sides;
  const Keying& keying;
  const VisitKeys& visit;

  void part(std::vector<SpillableBatches> sides, bool has_one_hash) const {
    const std::span<const SpillableBatches> held = std::span(sides).first(held_sides);
    const SpillableBatches& longest = *std::ranges::max_element(held, {}, &SpillableBatches::rows);
    std::uint64_t bytes = 0;
    for (const SpillableBatches& side : held) bytes += side.working_set();
    if (bytes <= partitioner.bytes_ || longest.rows() <= 1) return visit(sides, false);
    if (has_one_hash) {
      return part_colliding(longest.rows_at(std::array<std::uint64_t, 1>{0}), sides);
    }

    const std::size_t parts = parts_for(bytes / partitioner.bytes_);
    const auto positions = sample_positions(
        longest.rows(), partitioner.sample_size(longest.rows(), longest.bytes(), parts));
    const Ordering by_hash = hash_ordering(keying);
    const SplitterIndex splitter_index(
        choose_splitters(prefixes_of(longest.rows_at(positions), by_hash), parts));
    const std::span<const std::uint64_t> splitters = splitter_index.splitters();
    auto by_part = divide_all(
        sides, splitters.size() + 1, [&](const Batch& batch, std::uint64_t /*first_row*/) {
          std::vector<std::uint32_t> chosen(batch.rows());
          splitter_index.count_below(prefixes_of(batch, by_hash), chosen.data());
          return chosen;
        });
    for (std::size_t i = 0; i < by_part.size(); ++i) {
      part(std::move(by_part[i]),
           i < splitters.size() && splitters[i] == (i == 0 ? 0 : splitters[i - 1] + 1));
    }
  }

  // Separates the key of `first` from other keys with the same hash, which rarely exist.
  void part_colliding(const Batch& first, std::vector<SpillableBatches>& sides) const {
    const KeyIndex index(first, keying);
    const auto choose = [&](const Batch& batch, std::uint64_t /*first_row*/) {
      std::vector<std::uint32_t> chosen = index.find(batch);
      std::ranges::replace(chosen, KeyIndex::kAbsent, 1);
      return chosen;
    };
    bool has_others = false;
    for (const SpillableBatches& side : sides) {
      side.for_each(partitioner.streaming_bytes(),
                    [&](const Batch& batch, std::uint64_t first_row) {
                      has_others |= std::ranges::max(choose(batch, first_row)) != 0;
                    });
    }
    if (!has_others) return visit(sides, true);
    auto by_part = divide_all(sides, 2, choose);
    visit(by_part[0], true);
    part(std::move(by_part[1]), true);
  }

  // The result is indexed by part, and then by side.
  [[nodiscard]] std::vector<std::vector<SpillableBatches>> divide_all(
      std::vector<SpillableBatches>& sides, std::size_t parts, const Choose& choose) const {
    std::vector<std::vector<SpillableBatches>> by_part(parts);
    for (SpillableBatches& side : sides) {
      std::vector<SpillableBatches> divided = partitioner.divide(std::move(side), parts, choose);
      for (std::size_t i = 0; i < parts; ++i) by_part[i].push_back(std::move(divided[i]));
    }
    return by_part;
  }
};

void ExternalPartitioner::partition_by_key(std::vector<SpillableBatches> sides,
                                           std::size_t held_sides, const Keying& keying,
                                           const VisitKeys& visit) const {
  KeyPartitioning{*this, held_sides, keying, visit}.part(std::move(sides), false);
}

}  // namespace hmr::detail
