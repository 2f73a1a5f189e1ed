#include "gpu/residency.hpp"

namespace hmr::detail {

void Residency::add(GpuLane& lane, Order first, Order last, std::uint64_t pieces,
                    const DeviceBatch& batch) {
  const Copy copy{{pieces, lane.gpu().index},
                  {batch.layout, nullptr, batch.gpu},
                  lane.gpu().pool->make_resident(batch.memory)};
  const std::scoped_lock lock(mutex_);
  copies_.erase(copies_.lower_bound(first), copies_.upper_bound(last));
  copies_.emplace(first, copy);
}

std::optional<Residency::Run> Residency::find(Order first) const {
  const std::scoped_lock lock(mutex_);
  const auto found = copies_.find(first);
  if (found == copies_.end() || found->second.memory->is_evicted()) return std::nullopt;
  return found->second.run;
}

std::optional<DeviceBatch> Residency::use(Order first) const {
  const std::scoped_lock lock(mutex_);
  const auto found = copies_.find(first);
  if (found == copies_.end()) return std::nullopt;
  DeviceBatch batch = found->second.batch;
  batch.memory = found->second.memory->use();
  if (!batch.memory) return std::nullopt;
  return batch;
}

}  // namespace hmr::detail
