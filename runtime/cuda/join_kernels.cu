// The kernels of gpu/kernels/join_kernels.hpp.
#include "cuda/keys.cuh"

namespace hmr::detail::steps {
namespace {

// Walks through the slots in which a key may lie.
class SlotSearch {
 public:
  __device__ SlotSearch(const JoinTable& table, const DeviceKey& key, std::uint32_t row)
      : table_(table), key_(key), row_(row) {
    std::uint64_t hash = 0;
    if (table.tags == JoinTable::kHashes) {
      hash = hash_row(key, row) & table.hash_mask;
      tag_ = static_cast<std::uint32_t>(hash >> 32);
    } else {
      const std::uint64_t offset = order_word(key.columns[0], row) - table.range.least();
      is_in_range_ = offset <= table.range.extent();
      tag_ = static_cast<std::uint32_t>(offset);
      hash = scrambled(offset) & table.hash_mask;
    }
    slot_ = table.tags == JoinTable::kSlots
                ? tag_
                : 2 * __umulhi(static_cast<std::uint32_t>(hash), table.slot_count / 2);
  }

  [[nodiscard]] __device__ std::uint32_t slot() const { return slot_; }

  // Returns the key's entry, or kNoDeviceRow. A search starts at an even slot, and loads two at a
  // time.
  __device__ std::uint32_t find() {
    if (!is_in_range_) return kNoDeviceRow;
    if (table_.tags == JoinTable::kSlots) return entry_of(table_.slots[slot_]);
    for (;; advance()) {
      const ulonglong2 pair = __ldg(reinterpret_cast<const ulonglong2*>(table_.slots + slot_));
      if (pair.x == 0 || has_own_key(pair.x)) return entry_of(pair.x);
      ++slot_;
      if (pair.y == 0 || has_own_key(pair.y)) return entry_of(pair.y);
    }
  }

  // Returns false if the key is there already. A hot key costs only loads once it has its slot.
  __device__ bool insert() {
    for (;; advance()) {
      auto* const slot = reinterpret_cast<unsigned long long*>(table_.slots + slot_);
      std::uint64_t held = *static_cast<volatile unsigned long long*>(slot);
      if (held == 0) held = atomicCAS(slot, 0, std::uint64_t{tag_} << 32 | (row_ + 1));
      if (held == 0 || has_own_key(held)) return held == 0;
    }
  }

 private:
  __device__ static std::uint32_t entry_of(std::uint64_t held) {
    return static_cast<std::uint32_t>(held) - 1;
  }

  [[nodiscard]] __device__ bool has_own_key(std::uint64_t held) const {
    return held >> 32 == tag_ &&
           (table_.tags != JoinTable::kHashes ||
            compare_rows(key_, row_, table_.key, row_at(table_.rows, entry_of(held))) == 0);
  }

  __device__ void advance() { slot_ = slot_ + 1 == table_.slot_count ? 0 : slot_ + 1; }

  const JoinTable& table_;
  const DeviceKey& key_;
  std::uint32_t row_;
  std::uint32_t tag_;
  std::uint32_t slot_;
  bool is_in_range_ = true;
};

HMR_KERNEL insert_keys(HMR_ARGUMENT InsertKeys task) {
  bool has_repeats = false;
  for_each_in_grid(task.table.key.rows, [&](std::uint64_t row) {
    has_repeats |= !SlotSearch(task.table, task.table.key, row).insert();
  });
  if (has_repeats) *task.has_repeats = 1;
}

HMR_KERNEL find_slots(HMR_ARGUMENT FindSlots task) {
  for_each_in_grid(task.table.key.rows, [&](std::uint64_t row) {
    SlotSearch search(task.table, task.table.key, row);
    search.find();
    task.slot_of_row[row] = search.slot();
  });
}

HMR_KERNEL link_runs(HMR_ARGUMENT LinkRuns task) {
  const JoinTable& table = task.table;
  for_each_in_grid(table.key.rows, [&](std::uint64_t i) {
    const std::uint32_t slot = task.sorted_slots[i];
    if (i == 0 || task.sorted_slots[i - 1] != slot) {
      table.slots[slot] = table.slots[slot] >> 32 << 32 | (i + 1);
    }
    if (i + 1 == table.key.rows || task.sorted_slots[i + 1] != slot) table.run_ends[slot] = i + 1;
  });
}

struct Matches {
  std::uint32_t entry;  // of the first
  std::uint32_t count;
};

// Whoever marks the first match goes on to mark the others.
__device__ Matches find_matches(const Probe& probe, std::uint32_t row) {
  const JoinTable& table = probe.table;
  SlotSearch search(table, probe.key, row);
  const std::uint32_t entry = search.find();
  if (entry == kNoDeviceRow) return {entry, 0};
  const std::uint32_t end = table.rows != nullptr ? table.run_ends[search.slot()] : entry + 1;
  if (probe.marks != nullptr &&
      static_cast<volatile std::uint8_t*>(probe.marks)[row_at(table.rows, entry)] == 0) {
    for (std::uint32_t each = entry; each < end; ++each) probe.marks[row_at(table.rows, each)] = 1;
  }
  return {entry, end - entry};
}

HMR_KERNEL choose_matches(HMR_ARGUMENT ChooseMatches task) {
  const Probe& probe = task.probe;
  choose_rows(task.choices, [&](std::uint64_t row) {
    const Matches matches = find_matches(probe, row);
    if (matches.count == 0) return probe.keeps_unmatched ? kNoDeviceRow : RowChoices::kDropped;
    return probe.keeps_matched ? row_at(probe.table.rows, matches.entry) : RowChoices::kDropped;
  });
}

HMR_KERNEL count_matches(HMR_ARGUMENT CountMatches task) {
  for_each_in_grid(task.probe.key.rows, [&](std::uint64_t row) {
    const Matches matches = find_matches(task.probe, row);
    task.entries[row] = matches.entry;
    task.counts[row] = matches.count == 0 && task.probe.keeps_unmatched ? 1 : matches.count;
  });
}

HMR_KERNEL list_matches(HMR_ARGUMENT ListMatches task) {
  for_each_in_grid(task.matches, [&](std::uint64_t i) {
    const std::uint64_t row =
        partition_point(task.probe_rows, [&](std::uint64_t each) { return task.ends[each] <= i; });
    const std::uint64_t earlier = i - (row == 0 ? 0 : task.ends[row - 1]);
    const std::uint32_t entry = task.entries[row];
    task.lists[0][i] = row;
    task.lists[1][i] = entry != kNoDeviceRow ? task.indexed_rows[entry + earlier] : kNoDeviceRow;
  });
}

HMR_KERNEL choose_by_marks(HMR_ARGUMENT ChooseByMarks task) {
  choose_rows(task.choices, [&](std::uint32_t i) {
    return (task.marks[i] != 0) == task.wants_mark ? task.first_row + i : RowChoices::kDropped;
  });
}

}  // namespace

HMR_DEFINE_LAUNCH(InsertKeys, insert_keys, kernel.table.key.rows)
HMR_DEFINE_LAUNCH(FindSlots, find_slots, kernel.table.key.rows)
HMR_DEFINE_LAUNCH(LinkRuns, link_runs, kernel.table.key.rows)
HMR_DEFINE_LAUNCH(ChooseMatches, choose_matches, threads_for(kernel.choices))
HMR_DEFINE_LAUNCH(CountMatches, count_matches, kernel.probe.key.rows)
HMR_DEFINE_LAUNCH(ListMatches, list_matches, kernel.matches)
HMR_DEFINE_LAUNCH(ChooseByMarks, choose_by_marks, threads_for(kernel.choices))

}  // namespace hmr::detail::steps
