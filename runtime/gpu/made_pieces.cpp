#include "gpu/made_pieces.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

// Listing a piece takes as long as a GPU needs to make a megabyte.
constexpr std::uint64_t kMostPieces = 64;

class GpuKeeper final : public Keeper {
 public:
  GpuKeeper(const DeviceBatch& batch, std::uint64_t pieces)
      : batch_{batch.layout, nullptr, batch.pool}, saved_(pieces) {}

  [[nodiscard]] Partition rows_of(std::uint64_t part) const {
    return {share_start(batch_.rows(), saved_.size(), part),
            share_start(batch_.rows(), saved_.size(), part + 1)};
  }

  Batch fetch(std::uint64_t part) override {
    auto& [mutex, saved] = saved_[part];
    const std::scoped_lock lock(mutex);
    if (!saved) saved = read_rows({batch_.layout, memory->use(), batch_.pool}, rows_of(part));
    return *saved;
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

MadePieces make_pieces(GpuLane& lane, const DeviceBatch& batch, std::uint64_t split) {
  const std::uint64_t count = std::min(piece_count(lane, batch), kMostPieces);
  const auto keeper = std::make_shared<GpuKeeper>(batch, count);
  keeper->memory = lane.gpu().pool->make_resident(batch.memory, [wanted = std::weak_ptr(keeper)] {
    if (const auto alive = wanted.lock()) alive->save_all();
  });
  MadePieces made{{}, keeper->memory};
  for (std::uint64_t part = 0; part < count; ++part) {
    made.pieces.emplace_back(Order{split, part}, keeper->rows_of(part).size(),
                             batch.layout.size() / count, keeper);
  }
  return made;
}

}  // namespace hmr::detail
