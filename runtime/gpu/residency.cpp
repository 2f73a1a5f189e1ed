#include "gpu/residency.hpp"

#include "gpu/made_pieces.hpp"

namespace hmr::detail {

void Residency::add_made(StreamSlot& stream_slot, const DeviceBatch& batch, std::uint64_t split) {
  if (batch.rows() == 0) return;
  const auto [pieces, memory] = make_pieces(stream_slot, batch, split);
  const std::scoped_lock lock(mutex_);
  made_.insert(made_.end(), pieces.begin(), pieces.end());
  const Run run{pieces.front().order, pieces.back().order, stream_slot.gpu().index};
  runs_.emplace(run.first, ResidentRun{run, batch.without_memory(), memory});
}

void Residency::add_copy(StreamSlot& stream_slot, const DeviceBatch& batch, Order first,
                         Order last) {
  const ResidentRun copy{{first, last, stream_slot.gpu().index},
                         batch.without_memory(),
                         stream_slot.gpu().pool->make_resident(batch.memory)};
  const std::scoped_lock lock(mutex_);
  runs_.erase(runs_.lower_bound(first), runs_.upper_bound(last));
  runs_.emplace(first, copy);
}

void Residency::add_runs_of(const Residency& other,
                            const std::function<std::optional<Order>(Order)>& rename) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  for (const auto& [order, resident] : other.runs_) {
    const std::optional<Order> first = rename(resident.run.first);
    const std::optional<Order> last = rename(resident.run.last);
    if (!first || !last) continue;
    runs_.emplace(*first,
                  ResidentRun{{*first, *last, resident.run.gpu}, resident.batch, resident.memory});
  }
}

const Residency::ResidentRun* Residency::run_with(Order piece) const {
  const auto after = runs_.upper_bound(piece);
  if (after == runs_.begin() || std::prev(after)->second.run.last < piece) return nullptr;
  return &std::prev(after)->second;
}

std::optional<Residency::Run> Residency::find(Order piece) const {
  const std::scoped_lock lock(mutex_);
  const ResidentRun* const found = run_with(piece);
  if (found == nullptr || found->memory->is_evicted()) return std::nullopt;
  return found->run;
}

std::optional<std::pair<Residency::Run, DeviceBatch>> Residency::use(Order piece) const {
  const std::scoped_lock lock(mutex_);
  const ResidentRun* const found = run_with(piece);
  if (found == nullptr) return std::nullopt;
  DeviceBatch batch = found->batch;
  batch.memory = found->memory->use();
  if (!batch.memory) return std::nullopt;
  return std::pair(found->run, std::move(batch));
}

}  // namespace hmr::detail
