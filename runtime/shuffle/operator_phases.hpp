// The two kinds of phase that every arrangement is made of: one that deals rows to buckets, and one
// that makes a dataset. All calls are collective.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/scatter.hpp"
#include "exec/partition_buffers.hpp"
#include "exec/phase.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

using StoredPtr = std::shared_ptr<const StoredBatches>;

// What has been dealt to this rank.
struct Dealt {
  Schema schema;
  std::unique_ptr<PartitionBuffers> bins;

  // A bucket's rows, in the order of the dataset. Workers may take different buckets at once.
  [[nodiscard]] SpillableBatches take(std::uint64_t bucket) const {
    return bins->take_pile(bucket, schema);
  }
};

inline std::uint64_t row_bytes_of(const Batch& batch) {
  return batch.bytes().size() / (batch.rows() + 1);
}

struct OperatorPhases {
  using Send = BucketSink;
  using Keep = std::function<void(const Batch&)>;

  Engine& engine;
  std::string name;  // of the operator, with its line
  ExchangeOptions exchange_options;
  Schema result;
  bool order_is_observed = false;

  // Several for each worker, and as many for every rank.
  [[nodiscard]] std::size_t buckets_for(const StoredBatches& data,
                                        const StoredBatches* other = nullptr) const;
  // How many rows of this size are worth a task, and fit a core's cache.
  static std::size_t rows_per_piece(std::uint64_t row_bytes);

  // Every rank gets all its rows, in their order.
  [[nodiscard]] Batch copy_of_all(const StoredBatches& data) const;

  // Every rank gets enough rows to choose `buckets` by, from all over `data`. They ascend in
  // `positions`.
  Batch sample(const StoredBatches& data, std::size_t buckets,
               std::vector<std::uint64_t>& positions) const;

  // Lets go of `data` as it is dealt.
  Dealt deal(
      StoredPtr data, std::size_t buckets,
      const std::function<void(const Batch&, std::uint64_t first_row, const Send&)>& route) const;
  [[nodiscard]] Dealt deal_by_key(StoredPtr data, const Keying& keying, std::size_t buckets) const;

  // What the tasks keep, in their order.
  [[nodiscard]] std::shared_ptr<MaterializedDataset> make(
      std::vector<SplitRun> tasks,
      const std::function<void(std::uint64_t task, const Keep&)>& work) const;
  // The same with a task for each piece of `data`, where that lies. `consumes` lets go of the
  // pieces as they are read.
  [[nodiscard]] std::shared_ptr<MaterializedDataset> make_from(
      const StoredBatches& data,
      const std::function<void(const Batch&, std::uint64_t first_row, const Keep&)>& work,
      bool consumes = false) const;
};

}  // namespace hmr::detail
