#include "gpu/residency.hpp"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/device_batch.hpp"
#include "gpu/download.hpp"
#include "gpu/resident_pieces.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {
namespace {

// Listing a piece takes as long as a GPU needs to produce a megabyte.
constexpr std::uint64_t kMostPieces = 64;

}  // namespace

void Residency::add_made(StreamSlot& stream_slot, const DeviceBatch& batch, std::uint64_t split) {
  if (batch.rows() == 0) return;
  const std::uint64_t count = std::min(piece_count(stream_slot, batch), kMostPieces);
  const auto on_device = std::make_shared<ResidentPieces>(batch, count);
  on_device->memory =
      stream_slot.gpu().pool->make_resident(batch.memory, [wanted = std::weak_ptr(on_device)] {
        if (const auto alive = wanted.lock()) alive->save_all();
      });
  const std::scoped_lock lock(mutex_);
  for (std::uint64_t part = 0; part < count; ++part) {
    made_.emplace_back(Order{split, part}, on_device->rows_of(part).size(),
                       batch.layout.size() / count, on_device);
  }
  const Run run{{split, 0}, {split, count - 1}, stream_slot.gpu().index};
  runs_.emplace(run.first, ResidentRun{run, batch.without_memory(), on_device->memory});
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
