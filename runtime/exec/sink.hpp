#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/settings.hpp"
#include "exec/phase.hpp"

namespace hmr::detail {

// What becomes of the batches that a map makes. Workers and feeders call it at once.
struct Sink {
  const char* name;
  std::function<void(Exchange&, Order, const Batch&)> take;
  // In a shuffle the tags of a CPU's batch are its keys' hashes, and a GPU's is in bucket order.
  std::uint32_t buckets = 0;
  // In place of `take`.
  std::function<void(Exchange&, Order, std::span<const Batch>)> take_bundle{};
  std::function<Async<>(StreamSlot&, Exchange&, Order, const DeviceOutput&)> take_buckets{};
  ExchangeOptions exchange_options{};
  Receiver receiver{};
  Residency* residency = nullptr;  // if the batches are stored: takes those that a GPU keeps
  std::function<void(Partition)> note_done{};  // after a task's last batch
  std::function<void(Counters&)> deltas{};
  BatchAllocator room{};  // where it would put a batch

  [[nodiscard]] bool is_shuffle() const { return buckets != 0; }
};

inline constexpr std::uint64_t kRootBucket = 0;

inline void send_to_root(Exchange& exchange, Order order, const Batch& batch) {
  exchange.send(kRootBucket, {order, batch.bytes()});
}
inline void keep_here(Exchange& exchange, Order order, const Batch& batch) {
  exchange.keep({order, batch.bytes()});
}

// What a worker has gathered from all its tasks belongs to no split, and comes after all of them.
inline Order order_of_gathered(std::uint64_t rank, std::uint64_t slot) {
  return {UINT64_MAX - slot, rank << 32};
}
inline bool is_gathered(Order order) { return order.split > UINT64_MAX - kMostThreads; }

}  // namespace hmr::detail
