#include "operators/aggregate/bucket_merger.hpp"

#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {

BucketMerger::BucketMerger(Engine& engine, const Step& merge)
    : room_(engine.partitioner()),
      bounded_(engine, merge, engine.budget().per_worker / 2),
      unbounded_(engine, merge, SIZE_MAX),
      hasher_(engine, merge, 0, StepRunner::Combining::kNever) {}

void BucketMerger::merge(Slot& slot, SpillableBatches pairs, const BatchSink& sink,
                         std::uint64_t depth) {
  // What still overflows after so many partings is one key's value, which nothing can part.
  constexpr std::uint64_t kDeepest = 6;
  StepRunner& table = depth < kDeepest ? bounded_ : unbounded_;
  bool has_overflowed = false;
  std::uint64_t rows_that_fit = 1;
  pairs.for_each(0, [&](const Batch& batch, std::uint64_t first_row) {
    if (has_overflowed) return;
    rows_that_fit = first_row + 1;
    table.run(slot, input_of(batch), false,
              [&](const Batch& /*partial*/) { has_overflowed = true; });
  });
  if (!has_overflowed) return table.flush(slot, false, sink);
  table.release(slot);
  const std::size_t parts = ExternalPartitioner::parts_for(pairs.rows() / rows_that_fit);
  for (SpillableBatches& each : part(slot, std::move(pairs), parts, depth)) {
    if (each.rows() != 0) merge(slot, std::move(each), sink, depth + 1);
  }
}

std::vector<SpillableBatches> BucketMerger::part(Slot& slot, SpillableBatches pairs,
                                                 std::size_t parts, std::uint64_t depth) {
  return room_.divide(
      std::move(pairs), parts, [&](const Batch& batch, std::uint64_t /*first_row*/) {
        std::vector<std::uint32_t> chosen;
        hasher_.run(slot, input_of(batch), true, [&](const Batch& hashed) {
          for (const std::uint64_t hash : std::span(hashed.tags(), hashed.rows())) {
            chosen.push_back((scrambled(scrambled(hash) + depth) >> 32) * parts >> 32);
          }
        });
        return chosen;
      });
}

}  // namespace hmr::detail
