#include "memory/buffer_manager.hpp"

#include <malloc.h>

#include <utility>

#include "data/batch_layout.hpp"

namespace hmr::detail {
// A share of the budget, which is released on destruction.
class Charge {
 public:
  explicit Charge(std::shared_ptr<MemoryAccount> account) : account_(std::move(account)) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() {
    account_->held_bytes -= bytes_;
    account_->freed_bytes += bytes_;
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  void add(std::uint64_t bytes) {
    bytes_ += bytes;
    account_->held_bytes += bytes;
  }

 private:
  std::shared_ptr<MemoryAccount> account_;
  std::uint64_t bytes_ = 0;
};

ManagedBuffer::ManagedBuffer(const Buffer& bytes, std::shared_ptr<const Charge> charge)
    : ManagedBuffer(nullptr, bytes, {}) {
  const auto both = std::make_shared<const std::pair<Buffer, std::shared_ptr<const Charge>>>(
      bytes, std::move(charge));
  storage_ = std::shared_ptr<const Buffer>(both, &both->first);
}

ManagedBuffer::ManagedBuffer(std::shared_ptr<const void> storage, const Buffer& bytes, Block block)
    : storage_(std::move(storage)), block_(block), rows_(BatchLayout::rows_in(bytes.text())) {
  block_.bytes = bytes.size();
}

Buffer ManagedBuffer::load() const {
  if (is_spilled()) return static_cast<const BlockFile*>(storage_.get())->read(block_);
  return storage_ ? *static_cast<const Buffer*>(storage_.get()) : Buffer();
}

ManagedBuffer BufferManager::hold(const Buffer& bytes) const {
  return ManagedBuffer(bytes, charge(bytes.size()));
}

std::shared_ptr<const Charge> BufferManager::charge(std::uint64_t bytes) const {
  const auto charge = std::make_shared<Charge>(account_);
  charge->add(bytes);
  return charge;
}

std::shared_ptr<const File> BufferManager::make_file() const {
  return make_nameless_file(folder_, "a spill file in " + folder_ + " (HMR_SPILL_DIR)");
}

SpillArena::SpillArena(BufferManager& buffer_manager, Lifetime lifetime)
    : buffer_manager_(buffer_manager),
      limit_(buffer_manager.budget().for_records),
      slab_(buffer_manager.pool_) {
  if (lifetime == kPersistent)
    limit_ -= std::min(limit_ / 4, buffer_manager.budget().total - limit_);
}

Buffer SpillArena::allocate_in_place(std::size_t bytes) {
  return buffer_manager_.budget().is_ample() && has_room_for(bytes) ? slab_.allocate(bytes)
                                                                    : Buffer();
}

ManagedBuffer SpillArena::put(const Buffer& bytes) {
  // malloc cannot reuse many small blocks for a large one, nor one thread's blocks for another
  // thread. So under memory pressure, freed memory is returned to the system.
  MemoryAccount& account = *buffer_manager_.account_;
  const std::uint64_t worth_a_trim =
      std::max<std::uint64_t>(buffer_manager_.budget().total / 16, ChunkPool::kChunkBytes);
  if (account.has_been_full && account.freed_bytes >= worth_a_trim &&
      account.freed_bytes.exchange(0) != 0)
    malloc_trim(0);

  buffer_manager_.pool_->keep_at_most(limit_ - std::min<std::uint64_t>(limit_, account.held_bytes));
  if (has_room_for(bytes.size()) || bytes.size() == 0) {
    return ManagedBuffer(buffer_manager_.budget().is_ample() ? slab_.copy_in(bytes) : bytes,
                         charge_for(bytes.size()));
  }
  account.has_been_full = true;
  const std::shared_ptr<BlockFile> file = next_file();
  const Block block = file->append(bytes);
  buffer_manager_.count_spill(bytes.size());
  return {file, bytes, block};
}

// Buffers that were allocated together can be reused only when all of them are free, so they share
// one charge.
std::shared_ptr<const Charge> SpillArena::charge_for(std::uint64_t bytes) {
  const std::uint64_t run_bytes = std::min<std::uint64_t>(2 * ChunkPool::kChunkBytes, limit_ / 8);
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Charge> charge = open_charge_.lock();
  if (!charge || charge->bytes() >= run_bytes) {
    open_charge_ = charge = std::make_shared<Charge>(buffer_manager_.account_);
  }
  charge->add(bytes);
  return charge;
}

std::shared_ptr<BlockFile> SpillArena::next_file() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<BlockFile>& file = files_[spills_++ % files_.size()];
  if (!file) file = std::make_shared<BlockFile>(buffer_manager_.make_file());
  return file;
}

}  // namespace hmr::detail
