#include "gpu/assign.hpp"

#include <algorithm>

namespace hmr::detail {
namespace {

std::vector<int> gpus_of(const std::vector<VisibleGpus>& ranks, std::size_t rank) {
  const VisibleGpus& mine = ranks[rank];
  const auto is_alike = [&](const VisibleGpus& other) {
    return other.host == mine.host &&
           std::ranges::equal(other.gpus, mine.gpus, {}, &GpuInfo::uuid, &GpuInfo::uuid);
  };
  const auto count = std::ssize(mine.gpus);
  const auto alike = std::ranges::count_if(ranks, is_alike);
  const auto turn = std::count_if(ranks.data(), &mine, is_alike);
  std::vector<int> gpus;
  for (auto gpu = count == 0 ? 0 : turn % count; gpu < count; gpu += alike) {
    gpus.push_back(static_cast<int>(gpu));
  }
  return gpus;
}

}  // namespace

std::vector<GpuShare> assign_gpus(const std::vector<VisibleGpus>& ranks, std::size_t rank) {
  std::vector<std::string> taken;
  for (std::size_t other = 0; other < ranks.size(); ++other) {
    if (ranks[other].host != ranks[rank].host) continue;
    for (const int gpu : gpus_of(ranks, other)) taken.push_back(ranks[other].gpus[gpu].uuid);
  }
  std::vector<GpuShare> shares;
  for (const int gpu : gpus_of(ranks, rank)) {
    const GpuInfo& info = ranks[rank].gpus[gpu];
    // The last eighth is for CUDA's contexts, the kernels' stacks, and the user's own calls.
    shares.push_back({gpu, info.memory / 8 * 7 / std::ranges::count(taken, info.uuid)});
  }
  return shares;
}

}  // namespace hmr::detail
