// The parcels that a rank gets or makes in a phase, by bucket, in its stash.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "exchange/exchange.hpp"
#include "memory/spillable_batches.hpp"

namespace hmr::detail {

struct Binned {
  Order order;
  Stashed bytes;
};

// Any thread may call it.
class Bins {
 public:
  // For any number of buckets, which share their pages and files.
  Bins(Stash& stash, Lot::Stay stay) { lots_.emplace_back(stash, stay); }
  // For buckets that are taken in their order, so that the first are freed before the last.
  Bins(Stash& stash, std::uint64_t buckets, std::uint64_t bytes_per_worker);

  // For batches whose order does not matter. Small ones then go to disk together.
  void join_spills(Schema schema, std::uint64_t run_bytes);

  // For a parcel that is about to be made, and then added.
  Buffer room_for(std::uint64_t bucket, std::size_t bytes) {
    return lot_of(bucket).room_for(bytes);
  }
  void add(std::uint64_t bucket, const Parcel& parcel);
  // For a few bytes, where no failure could be reported. They stay in memory.
  void hold(std::uint64_t bucket, const Buffer& bytes);
  [[nodiscard]] Receiver receiver() { return std::bind_front(&Bins::add, this); }

  // All in their order.
  std::vector<Binned> take(std::uint64_t bucket = 0);
  Pile take_pile(std::uint64_t bucket, Schema schema);
  [[nodiscard]] std::vector<Binned> look_at(std::uint64_t bucket) const;

 private:
  struct Bin {
    std::vector<Binned> parcels;
    std::vector<Parcel> waiting;  // to be joined
    std::uint64_t waiting_bytes = 0;
  };

  static std::vector<Binned> in_order(Bin bin);
  Lot& lot_of(std::uint64_t bucket) { return lots_[bucket * lots_.size() / buckets_]; }

  std::deque<Lot> lots_;
  std::uint64_t buckets_ = UINT64_MAX;
  Schema schema_;
  std::uint64_t run_bytes_ = 0;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Bin> bins_;
};

}  // namespace hmr::detail
