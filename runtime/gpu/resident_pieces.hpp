// A batch on a GPU as the pieces of a stored dataset. Each piece is downloaded when it is first
// fetched, and then kept. Any thread may call it.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/arithmetic.hpp"
#include "gpu/device_batch.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {

class ResidentPieces final : public DeviceBatchHandle {
 public:
  ResidentPieces(const DeviceBatch& batch, std::uint64_t pieces)
      : batch_(batch.without_memory()), saved_(pieces) {}

  [[nodiscard]] Partition rows_of(std::uint64_t part) const {
    return {share_start(batch_.rows(), saved_.size(), part),
            share_start(batch_.rows(), saved_.size(), part + 1)};
  }

  Batch fetch(std::uint64_t part) override;
  Batch fetch_rows(std::uint64_t part, std::span<const RowRef> rows) override;

  void save_all() {
    for (std::uint64_t part = 0; part < saved_.size(); ++part) fetch(part);
  }

  std::shared_ptr<Resident> memory;

 private:
  struct Saved {
    std::mutex mutex;
    std::optional<Batch> batch;
  };

  DeviceBatch batch_;  // without its memory
  std::vector<Saved> saved_;
};

}  // namespace hmr::detail
