// Deals the rows to ranges of keys that a sample has made even, and sorts each range by itself.
#include <algorithm>
#include <span>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/scatter.hpp"
#include "data/sort_rows.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/arrange.hpp"

namespace hmr::detail {
namespace {

std::shared_ptr<MaterializedDataset> sort_each_bucket(const OperatorPhases& all, const Dealt& dealt,
                                                      std::size_t buckets,
                                                      const Ordering& ordering) {
  const auto sort_bucket = [&](std::uint64_t bucket, const OperatorPhases::Keep& keep) {
    const auto write = [&](const Batch& batch, std::span<const RowRef> rest) {
      while (!rest.empty()) {
        const auto rows =
            rest.first(std::min(OperatorPhases::rows_per_piece(row_bytes_of(batch)), rest.size()));
        keep(select_rows(all.result, {&batch, 1}, rows));
        rest = rest.subspan(rows.size());
      }
    };
    without_counting([&] { all.engine.partitioner().sort(dealt.take(bucket), ordering, write); });
  };
  return all.make(bucket_runs(buckets, all.engine.size()), sort_bucket);
}

}  // namespace

std::shared_ptr<MaterializedDataset> sample_sort(const OperatorPhases& all, const Sorting& how,
                                                 StoredPtr input) {
  const std::size_t ranges = all.buckets_for(*input);
  std::vector<std::uint64_t> positions;
  const Batch sample = all.sample(*input, ranges, positions);
  // A key may be computed more than once, but only the time that its row is routed counts.
  std::unique_ptr<const Splitters> splitters;
  on_all_ranks(all.engine.channel(), [&] {
    splitters = without_counting(
        [&] { return std::make_unique<Splitters>(sample, positions, ranges, how.ordering); });
  });

  const Dealt dealt =
      all.deal(std::move(input), ranges,
               [&](const Batch& batch, std::uint64_t first_row, const OperatorPhases::Send& send) {
                 scatter({&batch, 1}, splitters->ranges_of(batch, first_row), ranges, send);
               });
  return sort_each_bucket(all, dealt, ranges, how.ordering);
}

// The buckets are ranges of hashes, so their number has no part in the order.
std::shared_ptr<MaterializedDataset> order_by_key_hash(const OperatorPhases& all,
                                                       const Keying& keying,
                                                       std::shared_ptr<MaterializedDataset> pairs) {
  const auto hashes = [](const void* of, const BatchView& batch, std::uint64_t* out) {
    static_cast<const Keying*>(of)->words(batch, out);
    std::transform(out, out + batch.rows, out, scrambled);
  };
  StoredPtr data = std::exchange(pairs, nullptr)->data;
  const std::size_t buckets = all.buckets_for(*data);
  return sort_each_bucket(all, all.deal_by_key(std::move(data), keying, buckets), buckets,
                          {hashes, nullptr, &keying});
}

std::shared_ptr<MaterializedDataset> order_by_key_words(
    const OperatorPhases& all, const Keying& keying, std::shared_ptr<MaterializedDataset> pairs) {
  const auto words = [](const void* of, const BatchView& batch, std::uint64_t* out) {
    static_cast<const Keying*>(of)->words(batch, out);
  };
  StoredPtr data = std::exchange(pairs, nullptr)->data;
  return sample_sort(all, {{words, nullptr, &keying}}, std::move(data));
}

}  // namespace hmr::detail
