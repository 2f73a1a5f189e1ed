// The hardware's atomic sums, minima and maxima, for numbers of 4 or 8 bytes.
#pragma once

#include <bit>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/cuda/field_ops.cuh>
#include <hmr/cuda/task.cuh>

namespace hmr::detail {

template <class T>
concept AtomicNumber = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

// The type that CUDA's atomic functions know by the same bits.
template <class T, bool Signed = false>
using AtomicWord =
    std::conditional_t<sizeof(T) == 8, std::conditional_t<Signed, long long, unsigned long long>,
                       std::conditional_t<Signed, int, unsigned>>;

// Replaces a value of 4 or 8 bytes by `update(value)`, with compare-and-swap. After a failure it
// waits a little, and longer each time, so that many threads on one word do not starve each other.
template <class T, class Update>
__device__ void update_atomically(T& target, const Update& update) {
  using Word = AtomicWord<T>;
  auto* const word = reinterpret_cast<Word*>(&target);
#pragma unroll 1
  for (unsigned nanoseconds = 16;; nanoseconds = min(2 * nanoseconds, 4096U)) {
    const Word before = *static_cast<volatile Word*>(word);
    const auto after = std::bit_cast<Word>(update(std::bit_cast<T>(before)));
    if (after == before || atomicCAS(word, before, after) == before) return;
    __nanosleep(nanoseconds);
  }
}

// The kernels' own sums. An overflow fails the task, but the lane stays in step with its warp, and
// so may be in the middle of a shuffle or hold a lock.
struct AddOrReport {
  template <class T>
  __device__ T operator()(T a, T b) const {
    if constexpr (CheckedInteger<T>) {
      T sum;
      if (sum_overflows(a, b, sum))
        report_failure(HMR_SUM_OVERFLOWS, sizeof(HMR_SUM_OVERFLOWS) - 1);
      return sum;
    } else {
      return a + b;
    }
  }
};

// With `Checks`, an overflow is reported by the thread whose term has caused it. Without, an
// integer wraps around, and the thread need not wait for the old value.
template <bool Checks = true, AtomicNumber T>
__device__ void add_atomically(T& sum, T term) {
  if constexpr (std::is_integral_v<T>) {
    const auto before =
        atomicAdd(reinterpret_cast<AtomicWord<T>*>(&sum), static_cast<AtomicWord<T>>(term));
    if constexpr (Checks) AddOrReport()(static_cast<T>(before), term);
  } else if constexpr (std::is_same_v<T, double>) {
    atomicAdd(&sum, term);
  } else if (fabsf(term) >= 0x1p-100F) {
    // In global memory this flushes subnormal numbers to zero. Beside such a term a subnormal sum
    // is rounded away in any case, and the result is zero or normal.
    atomicAdd(&sum, term);
  } else {
    update_atomically(sum, [&](float held) { return held + term; });
  }
}

template <FieldOp Op, AtomicNumber T>
__device__ void apply_atomically(T& held, T value) {
  if constexpr (Op == FieldOp::kSum || Op == FieldOp::kCheckedSum) {
    add_atomically<Op == FieldOp::kCheckedSum>(held, value);
  } else if constexpr (std::is_floating_point_v<T>) {
    update_atomically(held, [&](T known) {
      const bool is_better = Op == FieldOp::kMinimum ? value < known : known < value;
      return is_better || is_nan(known) ? value : known;
    });
  } else {
    using Word = AtomicWord<T, std::is_signed_v<T>>;
    auto* const word = reinterpret_cast<Word*>(&held);
    Op == FieldOp::kMinimum ? atomicMin(word, Word{value}) : atomicMax(word, Word{value});
  }
}

// The scalars of a record, as a tuple of references.
template <class T>
__device__ auto leaves_of(const T& value) {
  if constexpr (Scalar<T>) {
    return std::tie(value);
  } else if constexpr (Array<T>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple_cat(detail::leaves_of(value[I])...);
    }(std::make_index_sequence<ArrayShape<T>::kSize>());
  } else {
    return detail::apply_to(
        [](const auto&... fields) { return std::tuple_cat(detail::leaves_of(fields)...); },
        detail::fields_of(value));
  }
}

// With more fields than this, one lock costs fewer atomics than an update of each.
inline constexpr std::size_t kMostAtomicFields = 3;

// Reduces a V field by field, if `Ops` says how and the hardware can.
template <class V, class Ops>
struct FieldAtomics {
  static constexpr bool kApply = false;
  static constexpr bool kAreNativeInShared = false;
};

template <class V, FieldOp... Ops>
  requires(sizeof...(Ops) != 0 && sizeof...(Ops) <= kMostAtomicFields)
struct FieldAtomics<V, FieldOps<Ops...>> {
  using Leaves = decltype(detail::leaves_of(std::declval<const V&>()));
  static_assert(std::tuple_size_v<Leaves> == sizeof...(Ops));

  static constexpr bool kApply = []<class... Types>(std::tuple<const Types&...>*) {
    return (AtomicNumber<Types> && ...);
  }(static_cast<Leaves*>(nullptr));
  // For any other number, an atomic on shared memory is a loop of compare-and-swap.
  static constexpr bool kAreNativeInShared = []<class... Types>(std::tuple<const Types&...>*) {
    return ((std::is_integral_v<Types> && sizeof(Types) == 4) && ...);
  }(static_cast<Leaves*>(nullptr));

  template <class T>
  __device__ static T& writable(const T& leaf) {
    return const_cast<T&>(leaf);
  }

  __device__ static void reduce(V& held, const V& value) {
    const Leaves to = detail::leaves_of(held);
    const Leaves from = detail::leaves_of(value);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (apply_atomically<Ops>(writable(std::get<I>(to)), std::get<I>(from)), ...);
    }(std::make_index_sequence<sizeof...(Ops)>());
  }
};

}  // namespace hmr::detail
