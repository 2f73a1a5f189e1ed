// Ranges of row positions, each of which is shuffled to one rank. The ranges ascend, and may
// overlap. Range i is bucket i of the shuffle.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "shuffle/shuffle_rows.hpp"

namespace hmr::detail {

class RowRanges {
 public:
  RowRanges() = default;
  // Makes a range of `length` rows from each multiple of `stride`, on the rank that holds its
  // start.
  RowRanges(const StoredBatches& data, std::uint64_t stride, std::uint64_t length);

  void add(Partition rows, int rank);

  // Both are collective. The second makes one piece of each range.
  [[nodiscard]] std::unique_ptr<Shuffle> shuffle(const OperatorContext& context,
                                                 StoredPtr data) const;
  [[nodiscard]] DatasetPtr recut(const OperatorContext& context, StoredPtr data) const;

  [[nodiscard]] Partition operator[](std::size_t range) const { return ranges_[range]; }

 private:
  Async<BucketSlices> route_on_gpu(StreamSlot& stream_slot, const DeviceBatch& batch,
                                   std::uint64_t first) const;

  std::vector<Partition> ranges_;
  BucketOwners owners_;
};

std::uint64_t average_piece_rows(const StoredBatches& data);

// Collective. Returns the same records such that each rank has one range of them, as many as it
// had, and the ranges are in the order of the ranks.
DatasetPtr in_rank_order(Engine& engine, const std::string& action, const DatasetPtr& dataset);

// Collective. For reproducible mode, cuts a dataset into new pieces, at rows that depend only on
// the number and the size of its records.
void fix_cuts(Engine& engine, const std::string& action, MaterializedDataset& dataset);

// The base of the operators that go by the positions of rows, and so observe their order.
class PositionalOperator : public PhysicalOperator {
 public:
  [[nodiscard]] Distribution required_distribution() const override {
    return Distribution::kByPosition;
  }
  [[nodiscard]] ResultPartitioning result_partitioning() const override {
    return ResultPartitioning::kNone;
  }
  [[nodiscard]] bool observes_input_order(const Node& /*input*/,
                                          bool /*is_result_order_observed*/) const override {
    return true;
  }
};

}  // namespace hmr::detail
