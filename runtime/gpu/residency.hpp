// Which pieces of a stored dataset this rank's GPUs have copies of. The host keeps every piece, so
// an eviction writes nothing back. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "gpu/device_batch.hpp"
#include "store/stored.hpp"

namespace hmr::detail {

class Residency {
 public:
  struct Run {
    std::uint64_t pieces;
    int gpu;  // its index
  };

  // `batch` holds the pieces from `first` to `last`, and replaces the runs that start among those.
  void add(GpuLane& lane, Order first, Order last, std::uint64_t pieces, const DeviceBatch& batch);

  // The run that starts with this piece, if one is still there.
  [[nodiscard]] std::optional<Run> find(Order first) const;
  [[nodiscard]] std::optional<DeviceBatch> use(Order first) const;

 private:
  struct Copy {
    Run run;
    DeviceBatch batch;  // without its memory
    std::shared_ptr<Resident> memory;
  };

  mutable std::mutex mutex_;
  std::map<Order, Copy> copies_;
};

}  // namespace hmr::detail
