#include "operators/join/build_side.hpp"

#include <utility>

#include "gpu/assemble.hpp"
#include "gpu/load.hpp"

namespace hmr::detail {

BuildSide::BuildSide(const Engine& engine, HashJoin join, StoredPtr data,
                     std::optional<std::vector<Batch>> copies)
    : join_(std::move(join)),
      data_(std::move(data)),
      copies_(std::move(copies)),
      rank_(engine.rank()),
      size_(copies_ ? DataSize{data_->rows(), data_->bytes()} : held_size(*data_)),
      marks_(join_.marks_matches() ? size_.rows : 0),
      on_gpus_(engine.gpu_executors().size()) {}

std::uint64_t BuildSide::bytes() const {
  constexpr std::uint64_t kIndexBytesPerRow = 28;  // on a GPU, if keys repeat
  return is_indexed_ ? index_->bytes() : size_.bytes + size_.rows * kIndexBytesPerRow;
}

const JoinIndex& BuildSide::on_host(const ParallelFor& in_parallel) {
  constexpr std::uint64_t kFewBytes = std::uint64_t{1} << 20;  // gathered faster from one batch
  if (is_indexed_) return *index_;
  const std::scoped_lock lock(mutex_);
  if (is_indexed_) return *index_;
  std::vector<Batch> batches = copies_.value_or(std::vector<Batch>());
  if (!copies_) {
    const auto held = data_->entries().held();
    batches.resize(held.size());
    in_parallel(held.size(), [&](std::size_t i) { batches[i] = held[i].piece.batch(); });
  }
  if (data_->bytes() <= kFewBytes) batches = {concatenate(data_->schema(), batches)};
  index_ =
      std::make_unique<JoinIndex>(data_->schema(), std::move(batches), join_.keying(), in_parallel);
  is_indexed_ = true;
  return *index_;
}

Async<DeviceBatch> BuildSide::load_rows(StreamSlot& stream_slot) const {
  std::vector<BatchPart> parts;
  if (copies_) parts.assign(copies_->begin(), copies_->end());
  for (const SplitRun& run : data_->runs()) {
    if (copies_ || run.holder != rank_) continue;
    const DeviceInput own = co_await load(stream_slot, *data_, run.splits);
    parts.emplace_back(DeviceSlice::all_of(own.rows()));
  }
  co_return co_await assemble(stream_slot, data_->schema(), std::move(parts));
}

Async<const DeviceJoin*> BuildSide::on_gpu(StreamSlot& stream_slot) {
  OnGpu& own = on_gpus_[stream_slot.gpu().index];
  // Waiting yields to the stream slot that is building the index.
  while (own.state == OnGpu::kBuilding) co_await stream_slot.drained();
  if (own.state == OnGpu::kNotBuilt) {
    own.state = OnGpu::kBuilding;
    try {
      const DeviceBatch rows = co_await load_rows(stream_slot);
      const DeviceJoin built = co_await DeviceJoin::build(stream_slot, join_, rows);
      own = {OnGpu::kBuilt, built};
    } catch (...) {
      // Other slots may have held the memory for a moment.
      own.state = ++own.failures < kStreamSlots ? OnGpu::kNotBuilt : OnGpu::kDoesNotFit;
      throw;
    }
  }
  if (!own.index) throw DoesNotFit();
  co_return &*own.index;
}

void BuildSide::gather_marks() {
  for (const OnGpu& own : on_gpus_) {
    if (own.index) own.index->add_marks_to(marks_);
  }
}

}  // namespace hmr::detail
