#include "gpu/residency.hpp"

#include "gpu/made_pieces.hpp"

namespace hmr::detail {

void Residency::add_made(StreamSlot& stream_slot, const DeviceBatch& batch, std::uint64_t split) {
  if (batch.rows() == 0) return;
  const auto [pieces, memory] = make_pieces(stream_slot, batch, split);
  const std::scoped_lock lock(mutex_);
  made_.insert(made_.end(), pieces.begin(), pieces.end());
  runs_.emplace(
      pieces.front().order,
      ResidentRun{{pieces.size(), stream_slot.gpu().index}, batch.without_memory(), memory});
}

void Residency::add_copy(StreamSlot& stream_slot, const DeviceBatch& batch, Order first, Order last,
                         std::uint64_t pieces) {
  const ResidentRun copy{{pieces, stream_slot.gpu().index},
                         batch.without_memory(),
                         stream_slot.gpu().pool->make_resident(batch.memory)};
  const std::scoped_lock lock(mutex_);
  runs_.erase(runs_.lower_bound(first), runs_.upper_bound(last));
  runs_.emplace(first, copy);
}

std::optional<Residency::Run> Residency::find(Order first) const {
  const std::scoped_lock lock(mutex_);
  const auto found = runs_.find(first);
  if (found == runs_.end() || found->second.memory->is_evicted()) return std::nullopt;
  return found->second.run;
}

std::optional<DeviceBatch> Residency::use(Order first) const {
  const std::scoped_lock lock(mutex_);
  const auto found = runs_.find(first);
  if (found == runs_.end()) return std::nullopt;
  DeviceBatch batch = found->second.batch;
  batch.memory = found->second.memory->use();
  if (!batch.memory) return std::nullopt;
  return batch;
}

}  // namespace hmr::detail
