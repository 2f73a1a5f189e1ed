// The steps that unpack the rows which a group or chunk operator has packed. Each is the first step
// of its chain.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>

#include <hmr/core/group.hpp>
#include <hmr/core/stage.hpp>

namespace hmr::detail {

// How a lambda gives its records.
struct Returns {
  template <class U, class F, class Next, class... Arguments>
  HMR_PORTABLE static void call(const F& f, const Next& next, Arguments&... arguments) {
    next(static_cast<const U&>(f(arguments...)));
  }
};
struct Emits {
  template <class U, class F, class Next, class... Arguments>
  HMR_PORTABLE static void call(const F& f, const Next& next, Arguments&... arguments) {
    Emit<U, Next> emit{next};
    f(arguments..., emit);
  }
};

// The base of HMR's own functions that return a pair with the group's key.
struct KeepsGroupKey {};
template <class F>
inline constexpr StepTraits::Keys kKeysOfGroups = StepTraits::kChangesKeys;
template <template <class> class Bound, std::derived_from<KeepsGroupKey> F>
inline constexpr StepTraits::Keys kKeysOfGroups<Bound<F>> = StepTraits::kKeepsKeys;

template <class F, class U, class Giving, class V>
struct MapGroups {
  static constexpr const char* kName = "map_groups";
  static constexpr StepTraits kTraits{Yield::kAny, kKeysOfGroups<F>};
  F f;

  template <class K, class Next>
  HMR_PORTABLE void push(const std::pair<K, Packed>& record, const Next& next) const {
    Group<V> values(record.second);
    Giving::template call<U>(f, next, record.first, values);
  }
};

template <class F, class U, class V, class W>
struct Cogroup {
  static constexpr const char* kName = "cogroup";
  static constexpr StepTraits kTraits{Yield::kAny, kKeysOfGroups<F>};
  F f;

  template <class K, class Next>
  HMR_PORTABLE void push(const std::pair<K, std::pair<Packed, Packed>>& record,
                         const Next& next) const {
    Group<V> left(record.second.first);
    Group<W> right(record.second.second);
    Returns::call<U>(f, next, record.first, left, right);
  }
};

struct WindowShape {
  std::size_t length;
  std::size_t step;

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(length, step); }
};

template <class F, class U, class T>
struct MapWindows {
  static constexpr const char* kName = "window";
  static constexpr StepTraits kTraits{Yield::kAny, StepTraits::kChangesKeys};
  F f;
  WindowShape argument;

  using Window = Group<T>;

  [[nodiscard]] HMR_PORTABLE std::size_t windows_in(const Window& chunk) const {
    return chunk.size() < argument.length ? 0
                                          : (chunk.size() - argument.length) / argument.step + 1;
  }
  HMR_PORTABLE static Window window_of(const Window& chunk, std::size_t start, std::size_t length) {
    return chunk.window(start, length);
  }

  template <class Next>
  HMR_PORTABLE void push(Packed packed, const Next& next) const {
    const Window chunk(packed);
    for (std::size_t i = 0, count = windows_in(chunk); i < count; ++i) {
      push(window_of(chunk, i * argument.step, argument.length), next);
    }
  }

  // A CPU cuts the chunks itself, and gives one window at a time.
  template <class Next>
  HMR_PORTABLE void push(Window window, const Next& next) const {
    Returns::call<U>(f, next, window);
  }
};

// The two passes of prefix_sum: each chunk's total, and its sums after all that came before it.
template <class F, class T>
struct FoldChunks {
  static constexpr const char* kName = "prefix_sum";
  static constexpr StepTraits kTraits{Yield::kAny, StepTraits::kChangesKeys};
  F f;

  template <class Next>
  HMR_PORTABLE void push(Packed packed, const Next& next) const {
    const Group<T> chunk(packed);
    T sum = chunk.front();
    for (std::size_t i = 1; i < chunk.size(); ++i) {
      detail::replace(sum, detail::reduce_into(f, sum, chunk[i]));
    }
    next(sum);
  }
};

template <class F, class T>
struct ScanChunks {
  static constexpr const char* kName = "prefix_sum";
  static constexpr StepTraits kTraits{Yield::kAny, StepTraits::kChangesKeys};
  F f;

  template <class Next>
  HMR_PORTABLE void push(const std::pair<Packed, std::optional<T>>& record,
                         const Next& next) const {
    const Group<T> chunk(record.first);
    T sum = chunk.front();
    if (record.second)
      detail::replace(sum, detail::call_as<T>(f, *record.second, std::as_const(sum)));
    next(sum);
    for (std::size_t i = 1; i < chunk.size(); ++i) {
      detail::replace(sum, detail::reduce_into(f, sum, chunk[i]));
      next(sum);
    }
  }
};

// A whole batch is one record. A GPU would give it to a single thread, so only CPUs read it.
template <class T>
struct PartitionSource {
  using Record = Group<T>;
};

template <class F, class U>
struct MapPartitions {
  static constexpr const char* kName = "map_partitions";
  static constexpr StepTraits kTraits{Yield::kAny, StepTraits::kChangesKeys};
  F f;

  template <class T, class Next>
  void push(Group<T> partition, const Next& next) const {
    Emits::call<U>(f, next, partition);
  }
};

}  // namespace hmr::detail
