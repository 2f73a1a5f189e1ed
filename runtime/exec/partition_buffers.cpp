#include "exec/partition_buffers.hpp"

#include <algorithm>
#include <utility>

#include "data/select_rows.hpp"

namespace hmr::detail {

Bins::Bins(Stash& stash, std::uint64_t buckets, std::uint64_t bytes_per_worker)
    : buckets_(buckets) {
  // Each costs a worker a huge page or two. Without slabs, they would all lie in one heap.
  const Budget& budget = stash.budget();
  const std::uint64_t most_lots =
      budget.is_ample() ? budget.per_worker / (4 * ChunkPool::kChunkBytes) : 1;
  const auto lots =
      std::clamp<std::uint64_t>(bytes_per_worker / (2 * ChunkPool::kChunkBytes), 1, most_lots);
  while (lots_.size() < lots) lots_.emplace_back(stash, Lot::kPassing);
}

void Bins::join_spills(Schema schema, std::uint64_t run_bytes) {
  schema_ = schema;
  run_bytes_ = run_bytes;
}

void Bins::add(std::uint64_t bucket, const Parcel& parcel) {
  Lot& lot = lot_of(bucket);
  Buffer bytes = parcel.bytes;
  if (bytes.size() < run_bytes_ && !lot.has_room_for(bytes.size())) {
    std::unique_lock lock(mutex_);
    Bin& bin = bins_[bucket];
    bin.waiting.push_back(parcel);
    bin.waiting_bytes += bytes.size();
    if (bin.waiting_bytes < run_bytes_) return;
    bin.waiting_bytes = 0;
    const std::vector<Parcel> run = std::exchange(bin.waiting, {});
    lock.unlock();
    bytes = concatenate(schema_, decode_all(schema_, run)).bytes();
  }
  Stashed stashed = lot.put(bytes);
  const std::scoped_lock lock(mutex_);
  bins_[bucket].parcels.push_back({parcel.order, std::move(stashed)});
}

void Bins::hold(std::uint64_t bucket, const Buffer& bytes) {
  const std::scoped_lock lock(mutex_);
  bins_[bucket].waiting.push_back({{}, bytes});
}

std::vector<Binned> Bins::in_order(Bin bin) {
  for (const Parcel& parcel : bin.waiting) {
    bin.parcels.push_back({parcel.order, Stashed(parcel.bytes)});
  }
  std::ranges::stable_sort(bin.parcels, {}, &Binned::order);
  return std::move(bin.parcels);
}

std::vector<Binned> Bins::take(std::uint64_t bucket) {
  std::unique_lock lock(mutex_);
  Bin bin = std::exchange(bins_[bucket], {});
  lock.unlock();
  return in_order(std::move(bin));
}

Pile Bins::take_pile(std::uint64_t bucket, Schema schema) {
  Pile pile(schema);
  for (Binned& parcel : take(bucket)) pile.add(std::move(parcel.bytes));
  return pile;
}

std::vector<Binned> Bins::look_at(std::uint64_t bucket) const {
  const std::scoped_lock lock(mutex_);
  const auto bin = bins_.find(bucket);
  return in_order(bin == bins_.end() ? Bin() : bin->second);
}

}  // namespace hmr::detail
