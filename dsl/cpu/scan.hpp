// The loop over each kind of source: it pushes every record, in order, through the steps and into
// the consumer.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/byte_scan.hpp>
#include <hmr/core/group_steps.hpp>
#include <hmr/core/stage.hpp>

namespace hmr::detail {

// The try block costs nothing until something throws, and vanishes if nothing can.
template <Yield Each, class Read, class Steps, class Consumer>
void scan_indices(Task& task, std::size_t count, const Read& read, const Steps& steps,
                  Consumer& consumer) {
  const auto push = [&](std::size_t index, const auto& next) {
    try {
      steps.push(read(index), next);
    } catch (...) {
      task.failed_at = index;
      throw;
    }
  };
  if constexpr (Each == Yield::kOne && requires { consumer.take_all(count, push); }) {
    return consumer.take_all(count, push);
  }
  if constexpr (Each != Yield::kAny && requires { consumer.take_some(count, push); }) {
    return consumer.take_some(count, push);
  }
  std::size_t index = 0;
  if constexpr (requires { requires Consumer::kLanes > 1; }) {
    for (; count - index >= Consumer::kLanes; index += Consumer::kLanes) {
      consumer.take_lanes(std::bool_constant<Each == Yield::kOne>(),
                          [&](std::size_t lane, const auto& next) { push(index + lane, next); });
    }
  }
  for (; index < count; ++index) push(index, [&](const auto& out) { consumer.take(out, index); });
}

template <class Steps, class Consumer>
void scan(RangeSource /*source*/, Task& task, const Steps& steps, Consumer& consumer) {
  const std::int64_t first = task.input.range.first;
  const auto read = [&](std::size_t index) { return first + static_cast<std::int64_t>(index); };
  scan_indices<kYield<Steps>>(task, task.input.range.count, read, steps, consumer);
}

// Returns a local copy, so that the compiler knows that no store in a loop changes it.
template <class T>
std::array<ColumnView, kColumnCount<T>> columns_of_input(const Task& task) {
  std::array<ColumnView, kColumnCount<T>> columns;
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = task.input.batch.columns[i];
  return columns;
}

// g++ would take a function that only prefetches for one that does nothing, and drop it.
inline void prefetch(const void* place) {
  __builtin_prefetch(place);
  asm volatile("");
}

// A filter that picks rows at random would cost a mispredicted branch and a cache miss for each. So
// it runs ahead without a branch, and the selected rows' views are prefetched.
template <class T, class F, class Consumer>
void scan_selected(Task& task, const F& wants, Consumer& consumer) {
  constexpr std::size_t kBlock = 1024;
  constexpr std::size_t kAhead = 8;
  constexpr std::uint64_t kShortRun = 16;
  constexpr std::uint64_t kMostBytesAhead = 512;  // the hardware prefetches a longer view by itself
  const auto columns = columns_of_input<T>(task);
  // A column that is absent, or whose runs are short, needs no prefetching.
  std::array<ColumnView, kVariableColumns<T>> sparse;
  std::size_t sparse_count = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::size_t rows = task.input.batch.rows;
    if (kColumnTypes<T>[i].is_variable() && columns[i].offsets[rows] > kShortRun * rows)
      sparse[sparse_count++] = columns[i];
  }
  const auto fetch = [&](std::size_t row) {
    for (std::size_t i = 0; i < sparse_count; ++i) {
      const std::uint64_t first = sparse[i].offsets[row];
      const std::uint64_t end = std::min(sparse[i].offsets[row + 1], first + kMostBytesAhead);
      for (std::uint64_t at = first / 64 * 64; at < end; at += 64) prefetch(sparse[i].values + at);
    }
  };
  std::array<std::size_t, kBlock> chosen;
  std::size_t row = 0;
  try {
    for (std::size_t first = 0, rows = task.input.batch.rows; first < rows; first += kBlock) {
      std::size_t count = 0;
      for (std::size_t base = first; base < std::min(rows, first + kBlock); base += 64) {
        std::uint64_t wanted = 0;
        for (row = base; row < std::min(rows, base + 64); ++row) {
          const bool is_wanted(wants(static_cast<const T&>(read_row<T>(columns.data(), row))));
          wanted |= std::uint64_t{is_wanted} << (row - base);
        }
        for (; wanted != 0; wanted &= wanted - 1) chosen[count++] = base + lowest_bit(wanted);
      }
      for (std::size_t i = 0; i < std::min(count, kAhead); ++i) fetch(chosen[i]);
      for (std::size_t i = 0; i < count; ++i) {
        if (i + kAhead < count) fetch(chosen[i + kAhead]);
        row = chosen[i];
        consumer.take(read_row<T>(columns.data(), row), row);
      }
    }
  } catch (...) {
    task.failed_at = row;
    throw;
  }
}

template <class T, class Steps, class Consumer>
void scan(BatchSource<T> /*source*/, Task& task, const Steps& steps, Consumer& consumer) {
  const auto columns = columns_of_input<T>(task);
  const auto read = [&](std::size_t row) { return read_row<T>(columns.data(), row); };
  scan_indices<kYield<Steps>>(task, task.input.batch.rows, read, steps, consumer);
}

template <class Steps>
const auto& first_step(const Steps& steps) {
  if constexpr (requires { steps.before; }) {
    return first_step(steps.before);
  } else {
    return steps;
  }
}

// For a chain that starts with MapWindows: the chain of its other steps.
template <class Steps>
struct AfterWindows {};
template <class F, class U, class T>
struct AfterWindows<MapWindows<F, U, T>> {
  using Type = NoSteps;
};
template <template <class...> class Step, class Before, class... Rest>
  requires requires { typename AfterWindows<Before>::Type; }
struct AfterWindows<Step<Before, Rest...>> {
  using Type = Step<typename AfterWindows<Before>::Type, Rest...>;
};

// Each window is fed like a record, so a stencil gets the loops that a map does. For the usual
// lengths, the lambda's own loops unroll and its checks fold away.
template <class Steps, class Consumer, class Rest = typename AfterWindows<Steps>::Type>
void scan(BatchSource<Packed> /*source*/, Task& task, const Steps& steps, Consumer& consumer) {
  const auto& windows = first_step(steps);
  using Window = typename std::remove_cvref_t<decltype(windows)>::Window;
  const auto [length, step] = windows.argument;
  for (std::size_t row = 0; row < task.input.batch.rows; ++row) {
    const Window chunk(read_row<Packed>(task.input.batch.columns, row));
    const auto scan_chunk = [&](auto known_length, auto known_step) {
      const auto read = [&](std::size_t i) {
        return windows.window_of(chunk, i * known_step, known_length);
      };
      scan_indices<kYield<Rest>>(task, windows.windows_in(chunk), read, steps, consumer);
    };
    constexpr std::integral_constant<std::size_t, 1> kOne;
    switch (step == 1 ? length : 0) {
      case 2: scan_chunk(std::integral_constant<std::size_t, 2>(), kOne); break;
      case 3: scan_chunk(std::integral_constant<std::size_t, 3>(), kOne); break;
      case 5: scan_chunk(std::integral_constant<std::size_t, 5>(), kOne); break;
      default: scan_chunk(length, step);
    }
  }
}

template <class T, class Steps, class Consumer>
void scan(PartitionSource<T> /*source*/, Task& task, const Steps& steps, Consumer& consumer) {
  steps.push(Group<T>(task.input.batch), [&](const auto& out) { consumer.take(out, 0); });
}

template <class Steps, class Consumer>
void scan(LineSource /*source*/, Task& task, const Steps& steps, Consumer& consumer) {
  const TextInput text = task.input.text;
  std::size_t start = 0;
  try {
    for (std::size_t block = 0; block < text.size; block += kTextPadding) {
      std::uint64_t ends =
          match_mask<kTextPadding>(text.data + block, text.size - block, IsByte{text.newline});
      for (; ends != 0; ends &= ends - 1) {
        const std::size_t end = block + lowest_bit(ends);
        const bool crlf = end != start && text.data[end - 1] == '\r';
        steps.push(Str(text.data + start, end - start - (crlf ? 1 : 0)),
                   [&](const auto& out) { consumer.take(out, start); });
        start = end + 1;
      }
    }
  } catch (...) {
    task.failed_at = start;
    throw;
  }
}

}  // namespace hmr::detail
