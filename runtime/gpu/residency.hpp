// Which pieces of a stored dataset lie on this rank's GPUs. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/device_batch.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {

class Residency {
 public:
  struct Run {
    std::uint64_t pieces;
    int gpu;  // its index
  };

  // Registers `batch` as the pieces from `split` on, while the dataset is being produced.
  void add_made(StreamSlot& stream_slot, const DeviceBatch& batch, std::uint64_t split);
  std::vector<Piece> take_made() { return std::move(made_); }

  // `batch` is a copy of the pieces from `first` to `last`. It replaces the runs that start there.
  void add_copy(StreamSlot& stream_slot, const DeviceBatch& batch, Order first, Order last,
                std::uint64_t pieces);

  // Returns the run that starts with this piece, if it is still on a GPU.
  [[nodiscard]] std::optional<Run> find(Order first) const;
  [[nodiscard]] std::optional<DeviceBatch> use(Order first) const;

 private:
  struct ResidentRun {
    Run run;
    DeviceBatch batch;  // without its memory
    std::shared_ptr<Resident> memory;
  };

  mutable std::mutex mutex_;
  std::map<Order, ResidentRun> runs_;
  std::vector<Piece> made_;
};

}  // namespace hmr::detail
