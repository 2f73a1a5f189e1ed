#include "base/counter_deltas.hpp"

#include <utility>

#include <hmr/runtime/error.hpp>
#include <hmr/runtime/support.hpp>

namespace hmr::detail {
namespace {

thread_local CounterDeltas* current_deltas = nullptr;

}  // namespace

void CounterDeltas::add(CounterSum more) {
  for (CounterSum& each : sums) {
    if (each.id != more.id) continue;
    std::int64_t sum = 0;
    has_overflowed |= __builtin_add_overflow(static_cast<std::int64_t>(each.sum),
                                             static_cast<std::int64_t>(more.sum), &sum);
    each.sum = static_cast<std::uint64_t>(sum);
    return;
  }
  sums.push_back(more);
}

CounterDeltas& CounterDeltas::operator+=(const CounterDeltas& other) {
  for (const CounterSum each : other.sums) add(each);
  has_overflowed |= other.has_overflowed;
  return *this;
}

CounterScope::CounterScope(CounterDeltas& deltas)
    : outer_(std::exchange(current_deltas, &deltas)) {}

CounterScope::~CounterScope() { current_deltas = outer_; }

void add_to_counter(std::uint64_t id, std::int64_t amount) {
  if (current_deltas == nullptr) {
    throw Error("only a dataset's lambda or source may add to an hmr::Counter");
  }
  current_deltas->add({id, static_cast<std::uint64_t>(amount)});
}

}  // namespace hmr::detail
