#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "data/select_rows.hpp"
#include "memory/buffer_manager.hpp"
#include "net/channel.hpp"
#include "sched/balancer.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// The position of a piece in its dataset: the split that it came from, and its index among the
// pieces of that split.
struct Order {
  std::uint64_t split = 0;
  std::uint64_t part = 0;

  auto operator<=>(const Order&) const = default;
};

// Fetches the pieces of one split that are kept on a device. Any thread may call it.
class DeviceBatchHandle {
 public:
  virtual Batch fetch(std::uint64_t part) = 0;
  // The same for a few of a piece's rows, which downloads no others.
  virtual Batch fetch_rows(std::uint64_t part, std::span<const RowRef> rows) = 0;

 protected:
  ~DeviceBatchHandle() = default;
};

class Piece {
 public:
  Piece(Order order, Schema schema, ManagedBuffer batch)
      : order(order),
        rows(batch.rows()),
        bytes(batch.size()),
        schema_(schema),
        buffer_(std::move(batch)) {
    if (!is_spilled()) decoded_ = Batch::of_own(schema, buffer_.load());
  }
  Piece(Order order, std::uint64_t rows, std::uint64_t bytes,
        std::shared_ptr<DeviceBatchHandle> on_device)
      : order(order),
        rows(rows),
        bytes(bytes),
        on_device_(std::move(on_device)),
        device_part_(order.part) {}

  [[nodiscard]] bool is_spilled() const { return buffer_.is_spilled(); }
  [[nodiscard]] bool is_on_device() const { return on_device_ != nullptr; }
  // Only for a piece that is not on a device.
  [[nodiscard]] const ManagedBuffer& buffer() const { return buffer_; }

  // This may read a spill file or copy from a device, and so may throw.
  [[nodiscard]] Batch batch() const {
    if (on_device_) return on_device_->fetch(device_part_);
    return is_spilled() ? Batch::decode(schema_, buffer_.load()) : decoded_;
  }

  [[nodiscard]] Batch select(std::span<const RowRef> few_rows) const {
    if (on_device_) return on_device_->fetch_rows(device_part_, few_rows);
    const Batch all = batch();
    return select_rows(schema_, {&all, 1}, few_rows);
  }

  // Other threads may go on reading the order and the sizes.
  void free_rows() {
    buffer_ = {};
    decoded_ = {};
    on_device_ = nullptr;
  }

  Order order;
  std::uint64_t rows;
  std::uint64_t bytes;

 private:
  Schema schema_;
  ManagedBuffer buffer_;
  Batch decoded_;
  std::shared_ptr<DeviceBatchHandle> on_device_;
  std::uint64_t device_part_ = 0;
};

// A summary of consecutive pieces that one rank holds. Other ranks know only these summaries.
struct PieceRun {
  Order first{};
  Order last{};
  std::uint64_t pieces = 0;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t spilled_pieces = 0;
};

class Residency;

// A dataset in the cluster's memory. Each piece is one split, and starts on the rank that made it.
// Every rank knows who holds each run of pieces, but only a piece's holder knows more of it.
class StoredBatches final : public Source {
 public:
  struct Entry {
    std::uint64_t split;
    std::uint64_t first_row;
    Piece piece;
  };

  class Entries {
   public:
    // These are only for the pieces that this rank holds.
    const Entry& operator[](std::uint64_t split) const;
    [[nodiscard]] const Entry& with_row(std::uint64_t row) const;
    // Returns null if this rank does not hold it.
    [[nodiscard]] const Entry* with_order(Order order) const;
    // Returns the first split from `first` up to `end` whose order is after `last`, or else `end`.
    [[nodiscard]] std::uint64_t split_after(Order last, std::uint64_t first,
                                            std::uint64_t end) const;
    [[nodiscard]] std::span<const Entry> held() const { return held_; }
    // The number of pieces on all ranks.
    [[nodiscard]] std::uint64_t size() const { return size_; }

   private:
    friend StoredBatches;

    std::vector<Entry> held_;
    std::uint64_t size_ = 0;
  };

  // Collective: each rank passes the pieces that it holds.
  StoredBatches(Channel& channel, Schema schema, std::vector<Piece> mine,
                std::shared_ptr<Residency> residency);

  [[nodiscard]] std::vector<SplitRun> runs() const override { return runs_; }
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    return {.batch = entries_[split].piece.batch()};
  }

  [[nodiscard]] Schema schema() const { return schema_; }
  [[nodiscard]] const Entries& entries() const { return entries_; }
  [[nodiscard]] int holder_of_row(std::uint64_t row) const;
  // Records which of the pieces are in the memory of this rank's GPUs.
  [[nodiscard]] Residency& residency() const { return *residency_; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::uint64_t bytes() const { return splits() * split_bytes_; }

  // Frees a piece that nothing will read again. Workers may forget different ones at once.
  void forget(std::uint64_t split) const;

  // Collective, before a full scan. Moves pieces permanently to faster ranks if that saves time,
  // and returns whether it moved any. The splits keep their numbers.
  bool rebalance(Channel& channel, const BufferManager& buffer_manager,
                 std::span<const NodeCapacity> nodes, const Forecast& forecast) const;

 private:
  void move_pieces(Channel& channel, const BufferManager& buffer_manager,
                   std::span<const Move> moves) const;
  void list_runs(Channel& channel) const;
  void add_run(SplitRun run, std::uint64_t first_row) const;

  Schema schema_;
  std::uint64_t rows_ = 0;
  std::uint64_t split_bytes_ = 0;
  bool has_spilled_ = false;
  std::shared_ptr<Residency> residency_;

  // Moving pieces does not change the dataset's value. They move only between phases.
  mutable Entries entries_;
  mutable std::vector<SplitRun> runs_;
  mutable std::vector<std::uint64_t> first_rows_;  // by run
  mutable Balancer balancer_;
};

struct DataSize {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

// Returns the size of the pieces that this rank holds.
DataSize held_size(const StoredBatches& data);

}  // namespace hmr::detail
