#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <vector>

#include "data/batch.hpp"
#include "net/channel.hpp"
#include "store/source.hpp"

namespace hmr::detail {

// Where a piece stands in its dataset: the split that it came from, and its turn among that
// split's.
struct Order {
  std::uint64_t split = 0;
  std::uint64_t part = 0;

  auto operator<=>(const Order&) const = default;
};

struct Piece {
  Order order;
  Batch batch;
};

class Residency;

// A dataset in the cluster's memory. Each piece stays on the rank that made it, and is one split.
// Every rank knows where all of them are.
class Stored final : public Source {
 public:
  struct Entry {
    Order order;
    int holder;
    std::uint64_t first_row;
    std::uint64_t rows;
    Batch batch;  // empty, except on the holder
  };

  // Collective: each rank passes the pieces that it holds.
  Stored(Channel& channel, std::vector<Piece> mine, std::shared_ptr<Residency> residency);

  [[nodiscard]] std::vector<SplitRun> runs() const override { return runs_; }
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    return {.batch = entries_[split].batch};
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  // The copies on this rank's GPUs.
  [[nodiscard]] Residency& residency() const { return *residency_; }
  [[nodiscard]] std::uint64_t rows() const {
    return entries_.empty() ? 0 : entries_.back().first_row + entries_.back().rows;
  }

 private:
  std::vector<Entry> entries_;
  std::vector<SplitRun> runs_;
  std::uint64_t split_bytes_ = 0;
  std::shared_ptr<Residency> residency_;
};

}  // namespace hmr::detail
