#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <hmr/api/context.hpp>
#include <hmr/api/worker.hpp>

namespace hmr {

// A value for each worker of this rank. In an epoch, each worker uses its own value and needs no
// lock. Between epochs, the program may use all of them.
template <class T>
class PerWorker {
  struct alignas(64) Slot {  // no two share a cache line
    T value;
  };

  template <class Value, class Slots>
  struct Iterator {
    Slots* slot;

    Value& operator*() const { return slot->value; }
    Iterator& operator++() {
      ++slot;
      return *this;
    }
    bool operator==(const Iterator&) const = default;
  };

 public:
  explicit PerWorker(const Context& cx) : slots_(cx.workers_of(cx.rank())) {}
  PerWorker(const Context& cx, const T& initial)
      : slots_(cx.workers_of(cx.rank()), Slot{initial}) {}

  T& operator[](const Worker& me) { return slots_[me.index()].value; }
  const T& operator[](const Worker& me) const { return slots_[me.index()].value; }

  [[nodiscard]] std::size_t size() const { return slots_.size(); }
  [[nodiscard]] auto begin() { return Iterator<T, Slot>{slots_.data()}; }
  [[nodiscard]] auto end() { return Iterator<T, Slot>{slots_.data() + size()}; }
  [[nodiscard]] auto begin() const { return Iterator<const T, const Slot>{slots_.data()}; }
  [[nodiscard]] auto end() const { return Iterator<const T, const Slot>{slots_.data() + size()}; }

 private:
  std::vector<Slot> slots_;
};

}  // namespace hmr
