// zip and zip_with_index, which put more columns beside each row.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"
#include "operators/position/row_ranges.hpp"

namespace hmr::detail {
namespace {

constexpr ColumnType kIndex{ElementKind::kSigned, kWord, 1};

Batch zip_batches(Schema schema, const Batch& left, const Batch& right) {
  const std::vector<RowRef> rows = rows_between(0, left.rows());
  return side_by_side(schema, std::array{Selection{{&left, 1}, rows, 0, left.schema().size},
                                         Selection{{&right, 1}, rows, 0, right.schema().size}});
}

DeviceBatch zip_batches(Schema schema, const DeviceBatch& left, const DeviceBatch& right) {
  std::vector<BatchColumn> columns;
  list_columns(columns, left, 0, left.columns.size());
  list_columns(columns, right, 0, right.columns.size());
  return columns.empty() ? left : borrow_columns(schema, columns);
}

Async<DeviceBatch> zip_on_gpu(Schema schema, StreamSlot& /*stream_slot*/, Partition /*ranges*/,
                              std::span<const DeviceBatch> sides) {
  co_return zip_batches(schema, sides[0], sides[1]);
}

Async<DeviceBatch> add_indices_on_gpu(Schema schema, StreamSlot& stream_slot,
                                      const DeviceBatch& batch, std::uint64_t first_row) {
  const DeviceBatch indices = allocate_batch(stream_slot, {{&kIndex, 1}, batch.rows()});
  const Segment numbers{indices.columns[0].values, nullptr, batch.rows() * kWord, first_row, 1};
  co_await stream_slot.copy_segments({&numbers, 1});
  co_return zip_batches(schema, batch, indices);
}

class Zip final : public PositionalOperator {
 public:
  [[nodiscard]] Identity identity() const override { return {4}; }
  [[nodiscard]] std::string why_not_on_gpus() const override { return {}; }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput right) const override {
    if (left.data->rows() != right.data->rows()) {
      throw Error(fmt::format("{}: one dataset has {} records, and the other {}", context.name,
                              left.data->rows(), right.data->rows()));
    }
    const std::uint64_t stride =
        std::min(average_piece_rows(*left.data), average_piece_rows(*right.data));
    const RowRanges ranges(*left.data, stride, stride);
    const auto lefts = ranges.shuffle(context, std::move(left.data));
    const auto rights = ranges.shuffle(context, std::move(right.data));
    const auto on_cpu = [&](std::uint64_t range, const EmitBatch& emit) {
      emit(zip_batches(context.result, lefts->take(range).take_all(),
                       rights->take(range).take_all()));
    };
    return context.produce(lefts->tasks(), on_cpu,
                           read_buckets_on_gpus({lefts.get(), rights.get()}, Shuffle::kByBucket,
                                                std::bind_front(zip_on_gpu, context.result)));
  }
};

class ZipWithIndex final : public PositionalOperator {
 public:
  [[nodiscard]] Identity identity() const override { return {5}; }
  [[nodiscard]] std::string why_not_on_gpus() const override { return {}; }

  [[nodiscard]] Distribution required_distribution() const override { return Distribution::kAny; }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput /*right*/) const override {
    const auto add_indices = [&](const Batch& batch, std::uint64_t first_row,
                                 const EmitBatch& emit) {
      const Batch indices(BatchLayout({&kIndex, 1}, batch.rows()));
      auto* const first = reinterpret_cast<std::uint64_t*>(indices.values(0));
      std::iota(first, first + batch.rows(), first_row);
      emit(zip_batches(context.result, batch, indices));
    };
    return context.transform(left.data, add_indices,
                             std::bind_front(add_indices_on_gpu, context.result));
  }
};

}  // namespace

OperatorPtr zip_operator() { return std::make_shared<Zip>(); }
OperatorPtr zip_with_index_operator() { return std::make_shared<ZipWithIndex>(); }

}  // namespace hmr::detail
