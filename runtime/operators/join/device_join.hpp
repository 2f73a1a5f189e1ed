// A join's index on one GPU, and the probes of it. They give the rows that HashJoin gives on a CPU,
// in the same order. Any stream slot of that GPU may probe it once it is built.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/operators/gather.hpp"
#include "operators/join/hash_join.hpp"

namespace hmr::detail {

class DeviceJoin {
 public:
  // `join` must outlive the result. The stream has drained when this returns.
  static Async<DeviceJoin> build(StreamSlot& stream_slot, const HashJoin& join, DeviceBatch rows);

  // The index has its own marks, which these set. It has none unless the join `marks_matches`.
  Async<DeviceBatch> probe(StreamSlot& stream_slot, const DeviceBatch& batch) const;
  void mark_keys(StreamSlot& stream_slot, const DeviceBatch& keys) const;
  [[nodiscard]] const std::uint8_t* marks() const { return marks_; }
  // Adds its marks to those of the host. Any thread may call it while no stream probes.
  void add_marks_to(HashJoin::Marks marks) const;

  // Does what HashJoin::emit_by_marks does. `marks` are those of `rows` alone, on the device.
  Async<DeviceBatch> rows_by_marks(StreamSlot& stream_slot, const std::uint8_t* marks,
                                   Partition rows, Schema probe_schema) const;

 private:
  DeviceJoin(const HashJoin& join, DeviceBatch rows);

  template <class T>
  T* allocate_own(StreamSlot& stream_slot, std::size_t count);
  Async<> choose_tags(StreamSlot& stream_slot);
  Async<> link_repeats(StreamSlot& stream_slot);
  void share_with(StreamSlot& stream_slot) const;
  [[nodiscard]] Probe probe_with(const DeviceBatch& batch) const;
  Async<ResultRows> list_all_matches(StreamSlot& stream_slot, const Probe& probe) const;
  // `probe` is null for the rows that have no probe side.
  [[nodiscard]] ResultColumns columns_of_result(const DeviceBatch* probe,
                                                Schema probe_schema) const;

  const HashJoin* join_;
  DeviceBatch rows_;
  JoinTable table_;
  std::uint8_t* marks_ = nullptr;
  std::vector<DeviceMemory> memory_;
};

}  // namespace hmr::detail
