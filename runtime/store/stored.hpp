#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <utility>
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

// Has the pieces of one split somewhere else than in the host's memory. Any thread may call it.
class Keeper {
 public:
  virtual Batch fetch(std::uint64_t part) = 0;

 protected:
  ~Keeper() = default;
};

class Piece {
 public:
  Piece(Order order, Batch batch)
      : order(order), rows(batch.rows()), bytes(batch.bytes().size()), batch_(std::move(batch)) {}
  Piece(Order order, std::uint64_t rows, std::uint64_t bytes, std::shared_ptr<Keeper> keeper)
      : order(order), rows(rows), bytes(bytes), keeper_(std::move(keeper)) {}

  [[nodiscard]] Batch batch() const { return keeper_ ? keeper_->fetch(order.part) : batch_; }

  Order order;
  std::uint64_t rows;
  std::uint64_t bytes;

 private:
  Batch batch_;
  std::shared_ptr<Keeper> keeper_;
};

class Residency;

// A dataset in the cluster's memory. Each piece stays on the rank that made it, and is one split.
// Every rank knows where all of them are.
class Stored final : public Source {
 public:
  struct Entry {
    int holder;
    std::uint64_t first_row;
    Piece piece;  // with no batch, except on the holder
  };

  // Collective: each rank passes the pieces that it holds.
  Stored(Channel& channel, Schema schema, std::vector<Piece> mine,
         std::shared_ptr<Residency> residency);

  [[nodiscard]] std::vector<SplitRun> runs() const override { return runs_; }
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    return {.batch = entries_[split].piece.batch()};
  }

  [[nodiscard]] Schema schema() const { return schema_; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  // What this rank's GPUs have of it.
  [[nodiscard]] Residency& residency() const { return *residency_; }
  [[nodiscard]] std::uint64_t rows() const {
    return entries_.empty() ? 0 : entries_.back().first_row + entries_.back().piece.rows;
  }

 private:
  Schema schema_;
  std::vector<Entry> entries_;
  std::vector<SplitRun> runs_;
  std::uint64_t split_bytes_ = 0;
  std::shared_ptr<Residency> residency_;
};

}  // namespace hmr::detail
