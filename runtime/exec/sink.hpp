// A sink is the one way in which batches leave a pipeline, on a CPU or a GPU. Workers and GPU
// executors call it concurrently.
#pragma once

#include <cstdint>
#include <span>

#include "base/settings.hpp"
#include "exec/phase.hpp"

namespace hmr::detail {

class Sink {
 public:
  // How the phase carries what the sink sends to other ranks.
  struct Routing {
    // Not zero for a shuffle by key. A CPU then tags each row with its key's hash, and a GPU writes
    // its rows in the order of this many buckets.
    std::uint32_t buckets = 0;
    ExchangeOptions exchange_options{};
    Receiver receiver{};
  };

  // `name` labels the phase if the pipeline has no step.
  explicit Sink(std::string name) : name_(std::move(name)) {}
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] virtual Routing routing() { return {}; }

  virtual void add(Exchange& exchange, Order order, const Batch& batch) = 0;
  // Takes consecutive batches of one worker, which a shuffle partitions together. `order` is that
  // of the first.
  virtual void add_all(Exchange& exchange, Order order, std::span<const Batch> batches);
  // Takes the output of a GPU's task. By default it is downloaded and passed to `add`.
  virtual Async<> add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                               const DeviceOutput& output);

  // Lets a producer build a batch directly in the sink's memory. It may return an empty buffer.
  virtual Buffer allocate(std::size_t /*bytes*/) { return {}; }
  // Called after the last batch of a task.
  virtual void note_done(Partition /*splits*/) {}
  // Called when all of the phase's tasks have ended.
  virtual void add_counts_to(Counters& /*counters*/) const {}

 private:
  std::string name_;
};

// What a worker has aggregated over all its tasks belongs to no split, and is ordered after them.
inline Order order_of_final_flush(std::uint64_t rank, std::uint64_t slot) {
  return {UINT64_MAX - slot, rank << 32};
}
inline bool is_final_flush(Order order) { return order.split > UINT64_MAX - kMostThreads; }

}  // namespace hmr::detail
