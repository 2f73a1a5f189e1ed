#include "operators/join/device_join.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "gpu/operators/sort.hpp"

namespace hmr::detail {
namespace {

constexpr std::uint32_t kProbeSide = 0;
constexpr std::uint32_t kBuildSide = 1;

}  // namespace

DeviceJoin::DeviceJoin(const HashJoin& join, DeviceBatch rows)
    : join_(&join), rows_(std::move(rows)), table_{key_of(rows_, join.keying().layout)} {}

template <class T>
T* DeviceJoin::allocate_own(StreamSlot& stream_slot, std::size_t count) {
  std::byte* const memory = memory_.emplace_back(stream_slot.allocate(count * sizeof(T))).get();
  stream_slot.stream().clear(memory, count * sizeof(T));
  return reinterpret_cast<T*>(memory);
}

// A hashed table is half full. Offsets serve as slots if that takes at most twice the memory.
Async<> DeviceJoin::choose_tags(StreamSlot& stream_slot) {
  const DeviceKey& key = table_.key;
  table_.hash_mask = stream_slot.gpu().tuning.device_hash_mask;
  table_.slot_count = 2 * (key.rows + 1);
  if (key.rows == 0 || key.size != 1 || key.columns[0].part.form != KeyPart::kScalar) co_return;
  table_.range = co_await measure_order_words(stream_slot, key.columns[0], key.rows);
  if (table_.range.extent() <= UINT32_MAX) table_.tags = JoinTable::kOffsets;
  if (table_.range.extent() < std::min<std::uint64_t>(4 * key.rows, UINT32_MAX)) {
    table_.tags = JoinTable::kSlots;
    table_.slot_count = table_.range.extent() + 1;
  }
}

Async<> DeviceJoin::link_repeats(StreamSlot& stream_slot) {
  auto* const slot_of_row = stream_slot.allocate_array<std::uint32_t>(rows_.rows());
  stream_slot.run(FindSlots{table_, slot_of_row});
  const SortedNumbers by_slot =
      sort_numbers(stream_slot, slot_of_row, rows_.rows(), table_.slot_count);
  auto* const rows = allocate_own<std::uint32_t>(stream_slot, rows_.rows());
  stream_slot.stream().copy(rows, by_slot.order, rows_.rows() * sizeof(*rows));
  table_.rows = rows;
  table_.run_ends = allocate_own<std::uint32_t>(stream_slot, table_.slot_count);
  stream_slot.run(LinkRuns{table_, by_slot.numbers});
  co_await stream_slot.drained();
}

Async<DeviceJoin> DeviceJoin::build(StreamSlot& stream_slot, const HashJoin& join,
                                    DeviceBatch rows) {
  const std::size_t held = stream_slot.held();
  DeviceJoin index(join, std::move(rows));
  co_await index.choose_tags(stream_slot);
  JoinTable& table = index.table_;
  table.slots = index.allocate_own<std::uint64_t>(stream_slot, table.slot_count);
  if (join.marks_matches()) {
    index.marks_ = index.allocate_own<std::uint8_t>(stream_slot, table.key.rows);
  }
  auto* const repeats = stream_slot.allocate_zeros<std::uint32_t>(1);
  stream_slot.run(InsertKeys{table, repeats});
  const std::uint32_t has_repeats = co_await stream_slot.download_value(repeats);
  // A filter that keeps probe rows asks only whether a key is there.
  if (has_repeats != 0 && (!join.is_filter() || join.builds_left())) {
    co_await index.link_repeats(stream_slot);
  }
  stream_slot.release_since(held);
  co_return index;
}

// The slot shares the index, which might otherwise be freed while a kernel reads it.
void DeviceJoin::share_with(StreamSlot& stream_slot) const {
  stream_slot.hold(rows_.memory);
  for (const DeviceMemory& memory : memory_) stream_slot.hold(memory);
}

Probe DeviceJoin::probe_with(const DeviceBatch& batch) const {
  const bool is_anti = join_->kind() == JoinKind::kAnti;
  return {table_, key_of(batch, join_->keying().layout), !is_anti,
          is_anti || join_->keeps_unmatched(!join_->builds_left()), marks_};
}

void DeviceJoin::mark_keys(StreamSlot& stream_slot, const DeviceBatch& keys) const {
  if (keys.rows() == 0) return;
  share_with(stream_slot);
  stream_slot.run(ChooseMatches{probe_with(keys), allocate_choices(stream_slot, keys.rows())});
}

void DeviceJoin::add_marks_to(HashJoin::Marks marks) const {
  std::vector<std::uint8_t> own(marks.size());
  const HostRead read{own.data(), marks_, own.size()};
  rows_.pool->read({&read, 1});
  std::ranges::transform(marks, own, marks.begin(), std::bit_or());
}

Async<ResultRows> DeviceJoin::list_all_matches(StreamSlot& stream_slot, const Probe& probe) const {
  const std::uint64_t rows = probe.key.rows;
  auto* const entries = stream_slot.allocate_array<std::uint32_t>(rows);
  auto* const ends = stream_slot.allocate_array<std::uint64_t>(rows);
  stream_slot.run(CountMatches{probe, entries, ends});
  stream_slot.run(ScanWords{ends, rows});
  const std::uint64_t count = co_await stream_slot.download_value(ends + rows - 1);
  if (count > kMostDeviceRows) throw DoesNotFit();
  const std::array lists{stream_slot.allocate_array<std::uint32_t>(count),
                         stream_slot.allocate_array<std::uint32_t>(count)};
  stream_slot.run(ListMatches{entries, ends, rows, table_.rows, count, lists});
  co_return ResultRows{{count, {lists[kProbeSide], lists[kBuildSide]}}};
}

// A row of the result is the key and then each side's value, after a flag if it may be absent.
ResultColumns DeviceJoin::columns_of_result(const DeviceBatch* probe, Schema probe_schema) const {
  ResultColumns columns;
  const std::size_t keys = join_->keying().columns;
  const auto add = [&](bool is_probe_side, std::size_t first, std::size_t end) {
    if (!is_probe_side) return columns.copy(rows_, first, end - first, kBuildSide);
    if (probe == nullptr) return columns.zeros(end - first);
    columns.copy(*probe, first, end - first, kProbeSide);
  };
  if (join_->is_filter()) {
    add(!join_->builds_left(), 0, join_->result().size);
    return columns;
  }
  add(probe != nullptr, 0, keys);
  for (const bool is_left : {true, false}) {
    const bool is_probe_side = is_left != join_->builds_left();
    if (join_->keeps_unmatched(!is_left)) {
      if (is_probe_side && probe == nullptr) {
        columns.zeros(1);
      } else {
        columns.flag(is_probe_side ? kProbeSide : kBuildSide);
      }
    }
    add(is_probe_side, keys, is_probe_side ? probe_schema.size : rows_.columns.size());
  }
  return columns;
}

Async<DeviceBatch> DeviceJoin::probe(StreamSlot& stream_slot, const DeviceBatch& batch) const {
  if (batch.rows() == 0 || (join_->is_filter() && join_->builds_left())) {
    mark_keys(stream_slot, batch);
    co_return empty_batch(stream_slot, join_->result());
  }
  share_with(stream_slot);
  const Probe probe = probe_with(batch);
  ResultRows rows{};
  if (table_.rows != nullptr) {
    rows = co_await list_all_matches(stream_slot, probe);
  } else {
    const RowChoices choices = allocate_choices(stream_slot, batch.rows());
    stream_slot.run(ChooseMatches{probe, choices});
    rows = co_await count_chosen(stream_slot, choices);
  }
  rows.has_gaps = probe.keeps_unmatched && !join_->is_filter();
  const ResultColumns columns = columns_of_result(&batch, batch.schema());
  co_return co_await gather_columns(stream_slot, join_->result(), columns, rows, join_->wanted());
}

Async<DeviceBatch> DeviceJoin::rows_by_marks(StreamSlot& stream_slot, const std::uint8_t* marks,
                                             Partition rows, Schema probe_schema) const {
  if (rows.size() == 0) co_return empty_batch(stream_slot, join_->result());
  share_with(stream_slot);
  const RowChoices choices = allocate_choices(stream_slot, rows.size());
  stream_slot.run(ChooseByMarks{marks, static_cast<std::uint32_t>(rows.begin),
                                join_->kind() == JoinKind::kSemi, choices});
  const ResultRows chosen = co_await count_chosen(stream_slot, choices);
  const ResultColumns columns = columns_of_result(nullptr, probe_schema);
  co_return co_await gather_columns(stream_slot, join_->result(), columns, chosen, join_->wanted());
}

}  // namespace hmr::detail
