#include "operators/aggregate/bucket_merger.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/key_hash.hpp"

namespace hmr::detail {

BucketMerger::BucketMerger(Engine& engine, const Step& merge, const Keying& keying)
    : partitioner_(engine.partitioner()),
      keying_(keying),
      bounded_(engine, merge, engine.budget().per_worker / 2),
      unbounded_(engine, merge, SIZE_MAX) {}

void BucketMerger::merge(Slot& slot, SpillableBatches pairs, const BatchSink& sink,
                         std::uint64_t depth) {
  // What still overflows at this depth is the value of one key, which cannot be divided.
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
  const auto choose_parts = [&](const Batch& batch, std::uint64_t /*first_row*/) {
    std::vector<std::uint32_t> chosen(batch.rows());
    std::ranges::transform(lookup_words(batch, keying_), chosen.begin(), [&](std::uint64_t word) {
      return bucket_of(scrambled(word + depth), parts);
    });
    return chosen;
  };
  for (SpillableBatches& part : partitioner_.divide(std::move(pairs), parts, choose_parts)) {
    if (part.rows() != 0) merge(slot, std::move(part), sink, depth + 1);
  }
}

}  // namespace hmr::detail
