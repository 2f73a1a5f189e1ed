// Packs runs of neighbouring rows into single cells, so that the lambda of window or prefix_sum is
// an ordinary map over those cells, on any device.
#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"
#include "operators/position/row_ranges.hpp"

namespace hmr::detail {
namespace {

class Chunk final : public PositionalOperator {
 public:
  Chunk(std::uint64_t stride, std::uint64_t length) : stride_(stride), length_(length) {}

  [[nodiscard]] Identity identity() const override { return {8, {stride_, length_}}; }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput /*right*/) const override {
    const std::uint64_t per_range = divide_up(average_piece_rows(*left.data), stride_);
    const RowRanges ranges(*left.data, per_range * stride_, (per_range - 1) * stride_ + length_);
    const auto shuffle = ranges.shuffle(context, std::move(left.data));
    return context.produce(shuffle->tasks(), [&](std::uint64_t range, const EmitBatch& emit) {
      const Batch batch = shuffle->take(range).take_all();
      const std::vector<RowRef> rows = rows_between(0, batch.rows());
      std::vector<std::span<const RowRef>> chunks;
      for (std::uint64_t begin = 0; chunks.size() < per_range && begin < rows.size();
           begin += stride_) {
        chunks.emplace_back(&rows[begin], std::min(length_, rows.size() - begin));
      }
      emit(pack_rows(batch, 0, chunks));
    });
  }

 private:
  std::uint64_t stride_;
  std::uint64_t length_;
};

}  // namespace

OperatorPtr chunk_operator(std::uint64_t stride, std::uint64_t length) {
  return std::make_shared<Chunk>(stride, length);
}

}  // namespace hmr::detail
