// Gives sparse ids the numbers 0, 1, 2 and so on as they appear, and keeps a degree for each.
#pragma once

#include <cstddef>
#include <cstdint>

#include <hmr/runtime/error.hpp>
#include <hmr/runtime/graph.hpp>

namespace hmr::detail {

class IdTable {
 public:
  struct Entry {
    std::uint64_t id;
    std::uint64_t degree;
  };

  std::uint32_t add(std::uint64_t id, std::uint64_t degree) {
    if (2 * entries_.size() >= slots_.size()) grow();
    Slot& slot = slot_for(id);
    if (slot.number == kFree) {
      if (entries_.size() == kFree) throw Error("a graph has too many vertices");
      slot = {id, static_cast<std::uint32_t>(entries_.size())};
      entries_.push_back({id, 0});
    }
    entries_[slot.number].degree += degree;
    return slot.number;
  }

  void prefetch(std::uint64_t id) const {
    __builtin_prefetch(&slots_[scramble(id) & (slots_.size() - 1)]);
  }

  // By number.
  [[nodiscard]] const LargeVector<Entry>& entries() const { return entries_; }

 private:
  static constexpr std::uint32_t kFree = UINT32_MAX;

  struct Slot {
    std::uint64_t id = 0;
    std::uint32_t number = kFree;
  };

  // The low bits choose the slot, since all ids of one owner have nearly the same high bits.
  Slot& slot_for(std::uint64_t id) {
    for (std::size_t place = scramble(id);; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.number == kFree || slot.id == id) return slot;
    }
  }

  void grow() {
    slots_.assign(2 * slots_.size(), {});
    for (std::uint32_t number = 0; const Entry& entry : entries_) {
      slot_for(entry.id) = {entry.id, number++};
    }
  }

  LargeVector<Slot> slots_{64};
  LargeVector<Entry> entries_;
};

}  // namespace hmr::detail
