// Which pieces of a stored dataset lie on this rank's GPUs. Any thread may call it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "gpu/device_batch.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {

class Residency {
 public:
  struct Run {
    Order first;
    Order last;
    int gpu;  // its index
  };

  // Registers `batch` as the pieces from `split` on, while the dataset is being produced. A piece
  // is downloaded only when a CPU asks for it or the pool evicts it, so a loop over caches never
  // crosses the bus.
  void add_made(StreamSlot& stream_slot, const DeviceBatch& batch, std::uint64_t split);
  std::vector<Piece> take_made() { return std::move(made_); }

  // `batch` is a copy of the pieces from `first` to `last`. It replaces the runs that start there.
  void add_copy(StreamSlot& stream_slot, const DeviceBatch& batch, Order first, Order last);
  // Adds the runs of another dataset, whose pieces this one has under the orders that `rename`
  // gives. That gives none for a piece that has left this rank.
  void add_runs_of(const Residency& other,
                   const std::function<std::optional<Order>(Order)>& rename);

  // Both return the run that has this piece, if it is still on a GPU. The batch keeps it there.
  [[nodiscard]] std::optional<Run> find(Order piece) const;
  [[nodiscard]] std::optional<std::pair<Run, DeviceBatch>> use(Order piece) const;

 private:
  struct ResidentRun {
    Run run;
    DeviceBatch batch;  // without its memory
    std::shared_ptr<Resident> memory;
  };

  [[nodiscard]] const ResidentRun* run_with(Order piece) const;

  mutable std::mutex mutex_;
  std::map<Order, ResidentRun> runs_;
  std::vector<Piece> made_;
};

}  // namespace hmr::detail
