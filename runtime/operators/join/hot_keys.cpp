#include "operators/join/hot_keys.hpp"

#include <algorithm>
#include <vector>

#include "data/key_index.hpp"
#include "net/on_all_ranks.hpp"
#include "shuffle/broadcast_rows.hpp"

namespace hmr::detail {

Batch find_hot_keys(const OperatorContext& context, const Keying& keying,
                    const StoredBatches& build, const StoredBatches& probe, std::size_t buckets) {
  constexpr std::uint64_t kMostCopiedBytes = std::uint64_t{256} << 10;
  constexpr std::size_t kFewestSampledRows = 4;

  const Batch sample = broadcast_sample(context, probe, buckets).rows;
  std::vector<RowRef> hot;
  on_all_ranks(context.engine.channel(), [&] {
    const KeyIndex keys(sample, keying);
    const std::size_t least = std::max(sample.rows() / buckets, kFewestSampledRows);
    for (std::uint32_t key = 0; key < keys.keys(); ++key) {
      if (keys.rows_of(key).size() >= least) hot.push_back(keys.rows_of(key).front());
    }
  });

  if (!hot.empty() && build.bytes() > kMostCopiedBytes) {
    const Batch build_sample = broadcast_sample(context, build, buckets).rows;
    const std::uint64_t bytes_per_sampled_row = build.bytes() / build_sample.rows();
    on_all_ranks(context.engine.channel(), [&] {
      const KeyIndex partners(build_sample, keying);
      const std::vector<std::uint32_t> found = partners.find(sample);
      std::erase_if(hot, [&](RowRef key) {
        return found[key.row] != KeyIndex::kAbsent &&
               partners.rows_of(found[key.row]).size() * bytes_per_sampled_row > kMostCopiedBytes;
      });
    });
  }
  return select_rows(sample, hot);
}

}  // namespace hmr::detail
