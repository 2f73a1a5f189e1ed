// Where a rank keeps records between phases: in memory as far as its budget goes, and beyond that
// on disk. Nothing is evicted, since a scan would gain nothing by it. Any thread may call all of
// it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "memory/block_file.hpp"
#include "memory/budget.hpp"
#include "memory/slab.hpp"

namespace hmr::detail {

struct Account {
  std::atomic<std::uint64_t> held_bytes = 0;
  std::atomic<std::uint64_t> freed_bytes = 0;  // that malloc may still have
  std::atomic<bool> has_been_full = false;
};

class Charge;

// An encoded batch, or any other bytes. Their room is given back with the last copy.
class ManagedBuffer {
 public:
  ManagedBuffer() = default;
  // In memory, and without a charge outside any budget.
  explicit ManagedBuffer(const Buffer& bytes, std::shared_ptr<const Charge> charge = nullptr);

  [[nodiscard]] std::uint64_t size() const { return block_.bytes; }
  // Only of a batch.
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] bool is_spilled() const { return block_.stored_bytes != 0; }
  [[nodiscard]] Buffer load() const;

 private:
  friend class SpillArena;

  ManagedBuffer(std::shared_ptr<const void> home, const Buffer& bytes, Block block);

  std::shared_ptr<const void> home_;  // a BlockFile if it is spilled, and else a Buffer
  Block block_;
  std::uint64_t rows_ = 0;
};

class BufferManager {
 public:
  BufferManager(const Budget& budget, std::string folder)
      : budget_(budget), folder_(std::move(folder)) {}

  [[nodiscard]] const Budget& budget() const { return budget_; }
  // Keeps them in memory even if that is past the budget.
  [[nodiscard]] ManagedBuffer hold(const Buffer& bytes) const;
  // Counts memory that the caller holds in some other form, for as long as the result lives.
  [[nodiscard]] std::shared_ptr<const Charge> charge(std::uint64_t bytes) const;
  [[nodiscard]] std::shared_ptr<const File> make_file() const;

  void count_spill(std::uint64_t bytes) { spilled_bytes_ += bytes; }
  // Since the last call, and before compression.
  std::uint64_t take_spilled_bytes() { return spilled_bytes_.exchange(0); }

 private:
  friend class SpillArena;

  Budget budget_;
  std::string folder_;
  std::shared_ptr<Account> account_ = std::make_shared<Account>();
  std::shared_ptr<ChunkPool> pool_ = std::make_shared<ChunkPool>();
  std::atomic<std::uint64_t> spilled_bytes_ = 0;
};

// What is let go at about the same time, and so can share pages and files.
class SpillArena {
 public:
  // A dataset may stay for long, so it leaves a part of the budget to what only passes through.
  enum Lifetime : std::uint8_t { kTransient, kPersistent };

  SpillArena(BufferManager& buffer_manager, Lifetime stay);

  [[nodiscard]] bool has_room_for(std::uint64_t bytes) const {
    return buffer_manager_.account_->held_bytes + bytes <= limit_;
  }
  // Memory whose bytes `put` will not have to move; empty if there is none such.
  Buffer room_for(std::size_t bytes);
  ManagedBuffer put(const Buffer& bytes);

 private:
  std::shared_ptr<const Charge> charge_for(std::uint64_t bytes);
  std::shared_ptr<BlockFile> next_file();

  BufferManager& buffer_manager_;
  std::uint64_t limit_;
  Slab slab_;
  std::mutex mutex_;
  std::weak_ptr<Charge> open_charge_;
  std::array<std::shared_ptr<BlockFile>, 4>
      files_;  // the kernel lets one thread at a time write to each
  std::size_t spills_ = 0;
};

}  // namespace hmr::detail
