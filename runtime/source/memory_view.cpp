#include "source/memory_view.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/batch_builder.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

class ArrayView final : public MemoryView {
 public:
  ArrayView(Channel& channel, RecordArray array)
      : MemoryView(channel, array.count, array.layout.record_bytes), array_(std::move(array)) {}

  [[nodiscard]] bool is_read_in_place() const override { return array_.is_one_column(); }
  [[nodiscard]] bool takes_pushdown() const override { return !array_.is_one_column(); }
  void push_down(const ScanSpec& spec) override { wanted_ = spec.columns; }

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    return {.batch = batch_of(own_records({split, split + 1}))};
  }

  // The columns of a chunk are still in the core's cache when the lambdas read them.
  void stream(std::uint64_t split, Buffer& scratch, const ChunkVisitor& visit) const override {
    constexpr std::uint64_t kChunkBytes = std::uint64_t{64} << 10;
    if (array_.is_one_column()) return visit(read(split, scratch), {});
    const Partition all = own_records({split, split + 1});
    const std::uint64_t rows = divide_up(kChunkBytes, array_.layout.record_bytes);
    for (std::uint64_t first = all.begin; first < all.end; first += rows) {
      visit({.batch = batch_of({first, std::min(first + rows, all.end)})}, {});
    }
  }

 private:
  [[nodiscard]] Batch batch_of(Partition rows) const {
    const std::byte* const first = array_.records + rows.begin * array_.layout.record_bytes;
    return array_.is_one_column() ? Batch::borrow_values(array_.schema, rows.size(), first)
                                  : array_.to_columns(first, rows.size(), wanted_);
  }

  RecordArray array_;
  ColumnSet wanted_;
};

// Records with text or containers are serialized, one split at a time.
class SerializingView final : public MemoryView {
 public:
  SerializingView(Channel& channel, LocalRecords records)
      : MemoryView(channel, records.size, kUsualRecordBytes), records_(records) {}

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override {
    return read_chunks(records_.schema, split, scratch);
  }

  void stream(std::uint64_t split, Buffer& /*scratch*/, const ChunkVisitor& visit) const override {
    const Partition rows = own_records({split, split + 1});
    const auto pass_on = [&](Batch batch) { visit({.batch = std::move(batch)}, {}); };
    BatchBuilder builder(kBatchBytes);
    records_.write(records_.container, rows.begin, rows.end,
                   builder.start(records_.schema, false, pass_on));
    builder.finish();
  }

 private:
  static constexpr std::uint64_t kUsualRecordBytes = 64;
  static constexpr std::size_t kBatchBytes = std::size_t{256} << 10;

  LocalRecords records_;
};

}  // namespace

MemoryView::MemoryView(Channel& channel, std::uint64_t own_count, std::uint64_t record_bytes)
    : rank_(channel.rank()), record_bytes_(record_bytes), first_rows_(channel.size() + 1) {
  const std::vector<std::uint64_t> counts = all_gather(channel, own_count);
  std::inclusive_scan(counts.begin(), counts.end(), first_rows_.begin() + 1);
}

// If a split is large enough, it takes whole cache lines, so that a GPU can read it in place.
void MemoryView::cut(const SplitSizing& sizing) {
  const std::uint64_t share = sizing.records_per_split(guess_rows());
  split_rows_ = divide_up(sizing.bytes_per_split(bytes()), record_bytes_);
  if (!sizing.split_bytes) split_rows_ = std::min(split_rows_, share);
  if (split_rows_ > Buffer::kAlignment) split_rows_ = round_up(split_rows_, Buffer::kAlignment);
  runs_.clear();
  std::uint64_t first = 0;
  for (int rank = 0; rank + 1 < std::ssize(first_rows_); ++rank) {
    const std::uint64_t splits = divide_up(first_rows_[rank + 1] - first_rows_[rank], split_rows_);
    if (rank == rank_) own_first_split_ = first;
    if (splits != 0) runs_.push_back({{first, first + splits}, rank});
    first += splits;
  }
}

Partition MemoryView::own_records(Partition splits) const {
  const std::uint64_t count = first_rows_[rank_ + 1] - first_rows_[rank_];
  return {(splits.begin - own_first_split_) * split_rows_,
          std::min((splits.end - own_first_split_) * split_rows_, count)};
}

Batch RecordArray::to_columns(const std::byte* first, std::size_t rows,
                              const ColumnSet& wanted) const {
  std::vector<std::uint64_t> bytes(schema.size);
  for (std::size_t i = 0; i < schema.size; ++i) bytes[i] = wanted.has(i) ? 0 : BatchLayout::kAbsent;
  Batch batch(schema, rows, bytes, false);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!wanted.has(i)) continue;
    const std::size_t cell = schema.columns[i].row_bytes();
    copy_strided(batch.values(i), cell, first + layout.offsets[i], layout.record_bytes, cell, rows);
  }
  return batch;
}

std::shared_ptr<MemoryView> open_view(Channel& channel, RecordArray array) {
  return std::make_shared<ArrayView>(channel, std::move(array));
}

std::shared_ptr<MemoryView> open_view(Channel& channel, LocalRecords records) {
  return std::make_shared<SerializingView>(channel, records);
}

}  // namespace hmr::detail
