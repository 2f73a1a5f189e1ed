// What one GPU thread does for each kind of source and sink. Threads share nothing but atomic sums,
// so this is plain C++ that the tests also run on the host, a thread at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <hmr/abi/device_kernel.hpp>
#include <hmr/core/compare.hpp>
#include <hmr/core/hash.hpp>
#include <hmr/core/stage.hpp>

namespace hmr::detail {

struct DeviceThread {
  std::size_t index;
  std::size_t count;  // in the whole grid
};

HMR_PORTABLE inline std::int64_t record_at(RangeSource /*source*/, const DeviceTask& task,
                                           std::size_t index) {
  return task.input.range.first + static_cast<std::int64_t>(index);
}

HMR_PORTABLE inline Str record_at(LineSource /*source*/, const DeviceTask& task,
                                  std::size_t index) {
  const std::uint64_t* starts = task.line_starts + index;
  const Str line(task.input.text.data + starts[0], starts[1] - starts[0] - 1);
  return line.ends_with('\r') ? line.substr(0, line.size() - 1) : line;
}

template <class T>
HMR_PORTABLE T record_at(BatchSource<T> /*source*/, const DeviceTask& task, std::size_t index) {
  return read_row<T>(task.input.batch.columns, index);
}

// Measures or writes the rows that belong to one entry of DeviceTask::extents.
template <class T>
class DeviceRowWriter {
 public:
  HMR_PORTABLE DeviceRowWriter(const DeviceTask& task, std::size_t entry)
      : task_(task), entry_(entry) {
    for (std::size_t i = 0; i < ends_.size(); ++i) ends_[i] = is_writing() ? extent(i) : 0;
  }

  HMR_PORTABLE void write(const T& record, std::uint64_t tag) {
    column_ = 0;
    write_columns(*this, record);
    if (is_writing() && task_.tags != nullptr) task_.tags[row()] = tag;
    ++ends_[0];
  }

  HMR_PORTABLE void finish() {
    for (std::size_t i = 0; i < ends_.size() && !is_writing(); ++i) extent(i) = ends_[i];
  }

  template <class Element>
  HMR_PORTABLE void fixed(const Element* elements, std::size_t count) {
    const std::size_t column = column_++;
    if (!is_writing()) return;
    auto* place = reinterpret_cast<Element*>(task_.columns[column].values) + row() * count;
    for (std::size_t i = 0; i < count; ++i) place[i] = elements[i];
  }

  HMR_PORTABLE void variable(const void* data, std::size_t bytes) {
    const std::size_t column = column_++;
    const std::uint64_t start = ends_[1 + column];
    ends_[1 + column] += bytes;
    if (!is_writing()) return;
    const OutputColumn& out = task_.columns[column];
    for (std::size_t i = 0; i < bytes; ++i)
      out.values[start + i] = static_cast<const std::byte*>(data)[i];
    out.offsets[row() + 1] = start + bytes;
  }

 private:
  [[nodiscard]] HMR_PORTABLE bool is_writing() const { return task_.pass == DevicePass::kWrite; }
  [[nodiscard]] HMR_PORTABLE std::uint64_t row() const { return ends_[0]; }
  [[nodiscard]] HMR_PORTABLE std::uint64_t& extent(std::size_t kind) const {
    return task_.extents[kind * task_.records + entry_];
  }

  const DeviceTask& task_;
  std::size_t entry_;
  std::size_t column_ = 0;
  std::array<std::uint64_t, 1 + kColumnCount<T>> ends_{};  // the rows, then each column's bytes
};

// Neighbouring threads take neighbouring records, so that their loads coalesce.
template <class Source, class Steps, class T, class Tag>
HMR_PORTABLE void write_each(const Steps& steps, const DeviceTask& task, DeviceThread thread,
                             Tag tag) {
  for (std::size_t i = thread.index; i < task.records; i += thread.count) {
    DeviceRowWriter<T> writer(task, i);
    steps.push(record_at(Source(), task, i), [&](const T& out) { writer.write(out, tag(out, i)); });
    writer.finish();
  }
}

// Each thread folds one stretch of the records into a row, so the rows keep the records' order.
// The extents of the other entries are zero beforehand.
template <class Source, class Steps, class T, class Fold>
HMR_PORTABLE void fold_stretch(const Steps& steps, const DeviceTask& task, DeviceThread thread,
                               T value, Fold fold) {
  const std::size_t length = (task.records + thread.count - 1) / thread.count;
  const std::size_t first = thread.index * length;
  if (first >= task.records) return;
  for (std::size_t i = first; i < first + length && i < task.records; ++i) {
    steps.push(record_at(Source(), task, i), [&](const auto& out) { value = fold(value, out); });
  }
  DeviceRowWriter<T> writer(task, first);
  writer.write(value, 0);
  writer.finish();
}

struct AtomicAdd {
  template <class T>
  HMR_PORTABLE void operator()(T& sum, T term) const {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_floating_point_v<T>) {
      atomicAdd(&sum, term);
    } else {
      using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
      atomicAdd(reinterpret_cast<Word*>(&sum), static_cast<Word>(term));
    }
#else
    sum = add_wrapping(sum, term);
#endif
  }
};

template <class Source, class Steps, class T>
HMR_PORTABLE void run_thread(const Stage<Source, Steps, Store<T>>& stage, const DeviceTask& task,
                             DeviceThread thread) {
  write_each<Source, Steps, T>(stage.steps, task, thread,
                               [](const T& /*record*/, std::size_t origin) { return origin; });
}

// The pairs are tagged as the CPU's combiner tags them, to be sorted by tag and then merged.
template <class Source, class Steps, class K, class V, class F>
HMR_PORTABLE void run_thread(const Stage<Source, Steps, Combine<K, V, F>>& stage,
                             const DeviceTask& task, DeviceThread thread) {
  write_each<Source, Steps, std::pair<K, V>>(
      stage.steps, task, thread,
      [](const std::pair<K, V>& pair, std::size_t /*origin*/) { return hash_key(pair.first) | 1; });
}

// The input is sorted by tag. The first row of each key folds the others, which may lie among those
// of other keys with the same hash.
template <class Source, class K, class V, class F>
HMR_PORTABLE void run_thread(const Stage<Source, NoSteps, Merge<K, V, F>>& stage,
                             const DeviceTask& task, DeviceThread thread) {
  const BatchView& batch = task.input.batch;
  for (std::size_t i = thread.index; i < task.records; i += thread.count) {
    std::pair<K, V> merged = record_at(Source(), task, i);
    const auto has_key = [&](std::size_t row) {
      return equal_keys(read_row<K>(batch.columns, row), merged.first);
    };
    bool is_first = true;
    for (std::size_t row = i; is_first && row > 0 && batch.tags[row - 1] == batch.tags[i]; --row)
      is_first = !has_key(row - 1);
    DeviceRowWriter<std::pair<K, V>> writer(task, i);
    if (is_first) {
      for (std::size_t row = i + 1; row < task.records && batch.tags[row] == batch.tags[i]; ++row) {
        if (has_key(row))
          merged.second = stage.sink.f(merged.second, record_at(Source(), task, row).second);
      }
      writer.write(merged, batch.tags[i]);
    }
    writer.finish();
  }
}

template <class Source, class Steps>
HMR_PORTABLE void run_thread(const Stage<Source, Steps, Count>& stage, const DeviceTask& task,
                             DeviceThread thread) {
  fold_stretch<Source>(stage.steps, task, thread, std::int64_t{0},
                       [](std::int64_t count, const auto& /*record*/) { return count + 1; });
}

template <class Source, class Steps, class T>
HMR_PORTABLE void run_thread(const Stage<Source, Steps, Sum<T>>& stage, const DeviceTask& task,
                             DeviceThread thread) {
  fold_stretch<Source>(stage.steps, task, thread, WideSum<T>{0},
                       [](WideSum<T> sum, T term) { return add_wrapping<WideSum<T>>(sum, term); });
}

template <class Source, class Steps, class T, class F>
HMR_PORTABLE void run_thread(const Stage<Source, Steps, Reduce<T, F>>& stage,
                             const DeviceTask& task, DeviceThread thread) {
  fold_stretch<Source>(
      stage.steps, task, thread, stage.sink.identity,
      [&](const T& value, const T& record) -> T { return stage.sink.f(value, record); });
}

// One pass, which adds to the values of the first output column.
template <class Source, class Steps, class T, class F>
HMR_PORTABLE void run_thread(const Stage<Source, Steps, Accumulate<T, F>>& stage,
                             const DeviceTask& task, DeviceThread thread) {
  Accumulator<T, AtomicAdd> sums(reinterpret_cast<T*>(task.columns[0].values), stage.sink.size);
  for (std::size_t i = thread.index; i < task.records; i += thread.count) {
    stage.steps.push(record_at(Source(), task, i),
                     [&](const auto& out) { stage.sink.f(out, sums); });
  }
}

}  // namespace hmr::detail
