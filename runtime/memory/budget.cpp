#include "memory/budget.hpp"

#include <algorithm>

namespace hmr::detail {

Budget Budget::of(std::uint64_t total, int workers, std::uint64_t least_per_worker) {
  constexpr std::uint64_t kMostPerWorker = std::uint64_t{512} << 20;
  const std::uint64_t share = std::min(total / 2 / workers, kMostPerWorker);
  return {total, std::max(share, least_per_worker), total - share * workers};
}

std::uint64_t Budget::for_one_result() const { return std::max(total / 4, kUsualWorkerBytes); }

}  // namespace hmr::detail
