#include "gpu/residency.hpp"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"
#include "gpu/device_batch.hpp"
#include "gpu/download.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {
namespace {

// Listing a piece takes as long as a GPU needs to produce a megabyte.
constexpr std::uint64_t kMostPieces = 64;
// To read one piece of a ragged batch, its offsets must be fetched first, with a wait of their own.
// So a ragged batch of up to this many pieces is read whole.
constexpr std::uint64_t kMostPiecesAtOnce = 16;

class ResidentPieces final : public DeviceBatchHandle {
 public:
  ResidentPieces(const DeviceBatch& batch, std::uint64_t pieces)
      : batch_(batch.without_memory()), saved_(pieces) {}

  [[nodiscard]] Partition rows_of(std::uint64_t part) const {
    return {share_start(batch_.rows(), saved_.size(), part),
            share_start(batch_.rows(), saved_.size(), part + 1)};
  }

  Batch fetch(std::uint64_t part) override {
    const bool comes_whole = batch_.is_ragged() && saved_.size() <= kMostPiecesAtOnce;
    const std::scoped_lock lock(saved_[comes_whole ? 0 : part].mutex);
    std::optional<Batch>& saved = saved_[part].batch;
    if (saved) return *saved;
    const DeviceMemory in_use = memory->use();
    if (!comes_whole || saved_.size() == 1) return saved.emplace(read_rows(batch_, rows_of(part)));
    const Batch whole = read_rows(DeviceSlice::all_of(batch_));
    for (std::uint64_t i = 0; i < saved_.size(); ++i) {
      saved_[i].batch = slice_rows(whole, rows_of(i).begin, rows_of(i).end);
    }
    return saved.value_or(Batch());
  }

  // Each row needs a separate copy from the device, so many rows are cheaper to fetch as a piece.
  Batch fetch_rows(std::uint64_t part, std::span<const RowRef> rows) override {
    constexpr std::uint64_t kLeastRowsPerCopy = 32;
    const DeviceMemory in_use = memory->use();
    if (!in_use || rows.size() * kLeastRowsPerCopy > rows_of(part).size()) {
      const Batch all = fetch(part);
      return select_rows(all, rows);
    }
    std::vector<Batch> each;
    for (const RowRef ref : rows) {
      const std::uint64_t row = rows_of(part).begin + ref.row;
      each.push_back(read_rows(batch_, {row, row + 1}));
    }
    return concatenate(batch_.schema(), each);
  }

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
