// How much memory a rank may use, and how it is divided.
#pragma once

#include <algorithm>
#include <cstdint>

namespace hmr::detail {

struct Budget {
  // A worker needs about this much for a split, its batches and a table.
  static constexpr std::uint64_t kUsualWorkerBytes = std::uint64_t{16} << 20;

  std::uint64_t total = UINT64_MAX;
  std::uint64_t per_worker = UINT64_MAX;   // for hash tables, sorts and buffers
  std::uint64_t for_records = UINT64_MAX;  // for cached records and shuffle blocks

  static Budget of(std::uint64_t total, int workers, std::uint64_t least_per_worker) {
    constexpr std::uint64_t kMostPerWorker = std::uint64_t{512} << 20;
    const std::uint64_t share = std::min(total / 2 / workers, kMostPerWorker);
    return {total, std::max(share, least_per_worker), total - share * workers};
  }

  // Whether a few more megabytes for each worker are negligible.
  [[nodiscard]] bool is_ample() const { return per_worker >= 8 * kUsualWorkerBytes; }
  // The largest result that one rank may gather. It is then copied twice.
  [[nodiscard]] std::uint64_t for_one_result() const {
    return std::max(total / 4, kUsualWorkerBytes);
  }
};

}  // namespace hmr::detail
