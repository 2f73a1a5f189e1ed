#include "gpu/operators/sort.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "base/arithmetic.hpp"
#include "gpu/batch_sizes.hpp"

namespace hmr::detail {
namespace {

unsigned bits_of(std::uint64_t number) { return std::max<unsigned>(std::bit_width(number), 1); }

struct SortedWords {
  const void* words;
  const std::uint32_t* order;
};

// `before` has the row of each word, or is null.
SortedWords sort_words(StreamSlot& stream_slot, Integers words, const std::uint32_t* before,
                       std::uint64_t count, unsigned bits) {
  if (before == nullptr) before = make_row_numbers(stream_slot, count);
  void* const sorted = stream_slot.allocate(count * words.width).get();
  auto* const order = stream_slot.allocate_array<std::uint32_t>(count);
  stream_slot.run(
      RadixSort{words, {const_cast<std::uint32_t*>(before), 4}, sorted, order, count, bits});
  return {sorted, order};
}

bool has_only_scalars(const DeviceKey& key) {
  return std::all_of(key.columns.begin(), key.columns.begin() + key.size,
                     [](const KeyColumn& column) {
                       return column.part.form == KeyPart::kScalar && column.guarded == 0;
                     });
}

// A radix sort by each column, from the last to the first, over only the bits in which it varies.
Async<const std::uint32_t*> order_by_scalars(StreamSlot& stream_slot, const DeviceKey& key) {
  const std::uint32_t* order = nullptr;
  const std::size_t held = stream_slot.held();
  for (std::size_t i = key.size; i-- > 0;) {
    const KeyColumn& column = key.columns.at(i);
    const WordRange range = co_await measure_order_words(stream_slot, column, key.rows);
    stream_slot.release_since(held, order);
    const unsigned bits = bits_of(range.extent());
    const std::size_t width = bits <= 32 ? 4 : kWord;
    const Integers words{stream_slot.allocate(key.rows * width).get(), width};
    stream_slot.run(WriteOrderWords{column, key.rows, order, range.least(), words});
    order = sort_words(stream_slot, words, order, key.rows, bits).order;
  }
  co_return order;
}

// The result's columns, if the radix sort can move them all itself.
struct RadixColumns {
  std::optional<std::size_t> key{};
  std::optional<std::size_t> value{};
};

// That takes an integer key, and at most one other column, each of 4 or 8 bytes.
std::optional<RadixColumns> columns_for_radix_sort(Schema schema, const DeviceBatch& batch,
                                                   const DeviceKey& key, const ColumnSet& wanted) {
  const auto is_word = [](std::uint64_t bytes) { return bytes == 4 || bytes == kWord; };
  const KeyColumn& first = key.columns[0];
  if (key.size != 1 || !has_only_scalars(key) || first.kind == ElementKind::kFloat ||
      first.part.is_descending || !is_word(first.element_bytes)) {
    return std::nullopt;
  }
  RadixColumns found;
  for (std::size_t to = 0, from = batch.columns.size() - schema.size; to < schema.size;
       ++to, ++from) {
    if (!wanted.has(to) || !batch.layout.has(from)) continue;
    auto& role = batch.columns[from].values == first.data.values ? found.key : found.value;
    if (role || schema.columns[to].is_variable() || !is_word(batch.columns[from].row_bytes)) {
      return std::nullopt;
    }
    role = to;
  }
  return found;
}

Async<DeviceBatch> radix_sort_columns(StreamSlot& stream_slot, Schema schema,
                                      const DeviceBatch& batch, const KeyColumn& key,
                                      RadixColumns columns, unsigned bits) {
  BatchSizes sizes(schema, batch.rows());
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (i != columns.key && i != columns.value) sizes.leave_out(i);
  }
  const DeviceBatch sorted = co_await sizes.allocate(stream_slot);
  RadixSort sort{{key.data.values, key.element_bytes}, {}, nullptr, nullptr, batch.rows(), bits};
  sort.sorted_keys = columns.key ? sorted.columns[*columns.key].values
                                 : stream_slot.allocate(batch.rows() * key.element_bytes).get();
  if (columns.value) {
    const DeviceColumn& from = batch.columns[batch.columns.size() - schema.size + *columns.value];
    sort.values = {from.values, from.row_bytes};
    sort.sorted_values = sorted.columns[*columns.value].values;
  }
  stream_slot.run(sort);
  co_return sorted;
}

}  // namespace

DeviceKey key_of(const DeviceBatch& batch, const KeyLayout& layout) {
  if (batch.rows() > kMostDeviceRows) throw DoesNotFit();
  DeviceKey key{{}, static_cast<std::uint32_t>(layout.columns), batch.rows()};
  for (std::size_t i = 0; i < layout.columns; ++i) {
    const ColumnType type = batch.schema().columns[layout.first_column + i];
    key.columns.at(i) = {batch.columns[layout.first_column + i], type.kind, type.element_bytes,
                         layout.parts[i], type.guarded};
  }
  return key;
}

Async<WordRange> measure_order_words(StreamSlot& stream_slot, KeyColumn column,
                                     std::uint64_t rows) {
  auto* const range = stream_slot.allocate_zeros<WordRange>(1);
  stream_slot.run(MeasureOrderWords{column, rows, range});
  co_return co_await stream_slot.download_value(range);
}

Async<const std::uint32_t*> order_by_key(StreamSlot& stream_slot, const DeviceKey& key) {
  if (has_only_scalars(key)) co_return co_await order_by_scalars(stream_slot, key);
  const std::span one_key(&key, 1);
  const DeviceKey* const on_device = co_await stream_slot.upload_array(one_key);
  auto* const order = stream_slot.allocate_array<std::uint32_t>(key.rows);
  stream_slot.run(MergeSort{on_device, key.rows,
                            stream_slot.allocate_array<MergeSort::Entry>(key.rows), order});
  co_return order;
}

Async<DeviceBatch> sort_by_key(StreamSlot& stream_slot, Schema schema, const DeviceBatch& batch,
                               const DeviceKey& key, const ColumnSet& wanted) {
  if (key.rows == 0) co_return empty_batch(stream_slot, schema);
  if (const auto columns = columns_for_radix_sort(schema, batch, key, wanted)) {
    // The keys agree in all their higher bits. If that includes the sign, they sort as unsigned.
    const WordRange range = co_await measure_order_words(stream_slot, key.columns[0], key.rows);
    const unsigned bits = bits_of(range.least() ^ range.most);
    if (bits < 64 || key.columns[0].kind == ElementKind::kUnsigned) {
      co_return co_await radix_sort_columns(stream_slot, schema, batch, key.columns[0], *columns,
                                            bits);
    }
  }
  const std::uint32_t* const order = co_await order_by_key(stream_slot, key);
  const ResultRows rows = ResultRows::listed(order, key.rows);
  co_return co_await gather_rows(stream_slot, schema, batch, rows, wanted);
}

SortedNumbers sort_numbers(StreamSlot& stream_slot, std::uint32_t* numbers, std::uint64_t count,
                           std::uint64_t limit) {
  const SortedWords sorted =
      sort_words(stream_slot, {numbers, 4}, nullptr, count, bits_of(limit - 1));
  return {static_cast<const std::uint32_t*>(sorted.words), sorted.order};
}

Async<std::vector<DeviceSlice>> partition_rows(StreamSlot& stream_slot, const DeviceBatch& batch,
                                               std::uint32_t* bucket_of_row,
                                               std::uint32_t buckets) {
  const SortedNumbers sorted = sort_numbers(stream_slot, bucket_of_row, batch.rows(), buckets);
  auto* const bounds = stream_slot.allocate_array<std::uint64_t>(buckets + 1);
  stream_slot.run(FindBucketBounds{sorted.numbers, batch.rows(), buckets, bounds});
  const ResultRows rows = ResultRows::listed(sorted.order, batch.rows());
  const DeviceBatch by_bucket = co_await gather_rows(stream_slot, batch, rows);
  const std::vector<std::uint64_t> cuts = co_await stream_slot.download_array(bounds, buckets + 1);
  co_return co_await cut(stream_slot, by_bucket, cuts);
}

Async<HashOrder> order_by_hash(StreamSlot& stream_slot, const DeviceKey& key,
                               const std::uint32_t* before) {
  auto* const words = stream_slot.allocate_array<std::uint64_t>(key.rows);
  stream_slot.run(WriteHashWords{key, before, words});
  const SortedWords sorted = sort_words(stream_slot, {words, kWord}, before, key.rows, 64);
  const RowChoices choices = allocate_choices(stream_slot, key.rows);
  auto* const collision = stream_slot.allocate_zeros<std::uint32_t>(1);
  stream_slot.run(ChooseFirstOfKeys{
      key, sorted.order, static_cast<const std::uint64_t*>(sorted.words), choices, collision});
  const ResultRows keys = co_await count_chosen(stream_slot, choices);
  const std::uint32_t has_collision = co_await stream_slot.download_value(collision);
  if (has_collision != 0) throw DoesNotFit();
  co_return HashOrder{sorted.order, keys};
}

}  // namespace hmr::detail
