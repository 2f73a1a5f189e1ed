// Packs runs of neighbouring rows into single cells, so that the lambda of window or prefix_sum is
// an ordinary map over those cells, on any device.
#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"
#include "gpu/operators/gather.hpp"
#include "operators/position/row_ranges.hpp"
#include "operators/position/windows_in_place.hpp"

namespace hmr::detail {
namespace {

class Chunk : public PositionalOperator {
 public:
  Chunk(std::uint64_t stride, std::uint64_t length) : stride_(stride), length_(length) {}

  [[nodiscard]] Identity identity() const override { return {8, {stride_, length_}}; }
  [[nodiscard]] std::string why_not_on_gpus() const override { return {}; }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput /*right*/) const override {
    const std::uint64_t per_range = divide_up(average_piece_rows(*left.data), stride_);
    const RowRanges ranges(*left.data, per_range * stride_, (per_range - 1) * stride_ + length_);
    const auto shuffle = ranges.shuffle(context, std::move(left.data));
    const auto on_cpu = [&](std::uint64_t range, const EmitBatch& emit) {
      const Batch batch = shuffle->take(range).take_all();
      const std::vector<RowRef> rows = rows_between(0, batch.rows());
      std::vector<std::span<const RowRef>> chunks;
      for (std::uint64_t begin = 0; chunks.size() < per_range && begin < rows.size();
           begin += stride_) {
        chunks.emplace_back(&rows[begin], std::min(length_, rows.size() - begin));
      }
      emit(pack_rows(batch, 0, chunks));
    };
    const GpuProducer on_gpus = read_buckets_on_gpus(
        {shuffle.get()}, Shuffle::kByBucket,
        std::bind_front(&Chunk::pack_on_gpu, this, std::cref(ranges), per_range));
    return context.produce(shuffle->tasks(), on_cpu, on_gpus);
  }

 private:
  // The batch has the rows of the ranges `own`, one range after the other.
  Async<DeviceBatch> pack_on_gpu(const RowRanges& ranges, std::uint64_t per_range,
                                 StreamSlot& stream_slot, Partition own,
                                 std::span<const DeviceBatch> sides) const {
    if (sides.front().rows() > kMostDeviceRows) throw DoesNotFit();
    std::vector<std::uint32_t> begins;
    std::vector<std::uint32_t> ends;
    for (std::uint64_t range = own.begin, first = 0; range < own.end; ++range) {
      const std::uint64_t rows = ranges[range].size();
      for (std::uint64_t begin = 0; begin < std::min(rows, per_range * stride_); begin += stride_) {
        begins.push_back(first + begin);
        ends.push_back(first + std::min(begin + length_, rows));
      }
      first += rows;
    }
    PackedRanges chunks{begins.size(), nullptr, nullptr};
    chunks.begins = co_await stream_slot.upload_array<std::uint32_t>(begins);
    chunks.ends = co_await stream_slot.upload_array<std::uint32_t>(ends);
    co_return co_await pack_ranges(stream_slot, sides.front(), chunks);
  }

  std::uint64_t stride_;
  std::uint64_t length_;
};

class Windows final : public Chunk {
 public:
  explicit Windows(WindowSpec spec)
      : Chunk(per_chunk(spec) * spec.step, (per_chunk(spec) - 1) * spec.step + spec.length),
        spec_(spec) {}

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput right) const override {
    if (DatasetPtr result = windows_in_place(context, *left.data, spec_)) return result;
    return Chunk::execute(context, std::move(left), std::move(right));
  }

  [[nodiscard]] DatasetPtr execute_on_view(const OperatorContext& context, const MemoryView& view,
                                           Schema schema) const override {
    return windows_in_place(context, view, schema, spec_);
  }

 private:
  // A chunk has enough windows that less than half of it overlaps the next chunk.
  static std::uint64_t per_chunk(WindowSpec spec) {
    return std::max<std::uint64_t>(64, spec.length) / spec.step + 1;
  }

  WindowSpec spec_;
};

}  // namespace

OperatorPtr window_operator(std::uint64_t length, std::uint64_t step) {
  return std::make_shared<Windows>(WindowSpec{length, step});
}

OperatorPtr chunk_operator(std::uint64_t stride, std::uint64_t length) {
  return std::make_shared<Chunk>(stride, length);
}

}  // namespace hmr::detail
