// The buffer manager holds a rank's records between phases, in memory up to the budget and in spill
// files beyond it. It never evicts, since that gains nothing when data is scanned in order. Any
// thread may call it.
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

struct MemoryAccount {
  std::atomic<std::uint64_t> held_bytes = 0;
  std::atomic<std::uint64_t> freed_bytes = 0;  // freed, but perhaps still held by malloc
  std::atomic<bool> has_been_full = false;
};

class Charge;

// An encoded batch or other bytes, in memory or spilled. The last copy releases their space.
class ManagedBuffer {
 public:
  ManagedBuffer() = default;
  // Wraps bytes in memory. Without a `charge`, they do not count against the budget.
  explicit ManagedBuffer(const Buffer& bytes, std::shared_ptr<const Charge> charge = nullptr);

  [[nodiscard]] std::uint64_t size() const { return block_.bytes; }
  // The bytes must be a batch.
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] bool is_spilled() const { return block_.stored_bytes != 0; }
  [[nodiscard]] Buffer load() const;

 private:
  friend class SpillArena;

  ManagedBuffer(std::shared_ptr<const void> storage, const Buffer& bytes, Block block);

  std::shared_ptr<const void> storage_;  // a BlockFile if it is spilled, and else a Buffer
  Block block_;
  std::uint64_t rows_ = 0;
};

class BufferManager {
 public:
  BufferManager(const Budget& budget, std::string folder)
      : budget_(budget), folder_(std::move(folder)) {}

  [[nodiscard]] const Budget& budget() const { return budget_; }
  [[nodiscard]] std::uint64_t held_bytes() const { return account_->held_bytes; }
  // Keeps the bytes in memory, even beyond the budget.
  [[nodiscard]] ManagedBuffer hold(const Buffer& bytes) const;
  // Charges memory that the caller holds itself to the budget, for as long as the result lives.
  [[nodiscard]] std::shared_ptr<const Charge> charge(std::uint64_t bytes) const;
  [[nodiscard]] std::shared_ptr<const File> make_file() const;

  void count_spill(std::uint64_t bytes) { spilled_bytes_ += bytes; }
  // Returns the uncompressed bytes that were spilled since the last call.
  std::uint64_t take_spilled_bytes() { return spilled_bytes_.exchange(0); }

 private:
  friend class SpillArena;

  Budget budget_;
  std::string folder_;
  std::shared_ptr<MemoryAccount> account_ = std::make_shared<MemoryAccount>();
  std::shared_ptr<ChunkPool> pool_ = std::make_shared<ChunkPool>();
  std::atomic<std::uint64_t> spilled_bytes_ = 0;
};

// An arena for buffers with about the same lifetime. They share pages and spill files.
class SpillArena {
 public:
  // A persistent arena leaves part of the budget free for the transient data of shuffles and sorts.
  enum Lifetime : std::uint8_t { kTransient, kPersistent };

  SpillArena(BufferManager& buffer_manager, Lifetime lifetime);

  [[nodiscard]] bool has_room_for(std::uint64_t bytes) const {
    return buffer_manager_.account_->held_bytes + bytes <= limit_;
  }
  // Returns memory that `put` will not have to copy, or an empty buffer if there is none.
  Buffer allocate_in_place(std::size_t bytes);
  ManagedBuffer put(const Buffer& bytes);

 private:
  std::shared_ptr<const Charge> charge_for(std::uint64_t bytes);
  std::shared_ptr<BlockFile> next_file();

  BufferManager& buffer_manager_;
  std::uint64_t limit_;
  Slab slab_;
  std::mutex mutex_;
  std::weak_ptr<Charge> open_charge_;
  std::array<std::shared_ptr<BlockFile>, 4> files_;  // the kernel serializes writes to one file
  std::size_t spills_ = 0;
};

}  // namespace hmr::detail
