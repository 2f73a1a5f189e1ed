// The way from a kernel's input, through the steps, to its sink.
#pragma once

#include <cstdint>

#include <hmr/cuda/packs.cuh>
#include <hmr/cuda/task.cuh>

namespace hmr::detail {

// What an earlier kernel of the task has gathered in DeviceTask::entries.
template <class T>
struct EntrySource {
  using Record = T;
};

__device__ inline std::int64_t record_at(RangeSource /*source*/, const DeviceTask& task,
                                         const ColumnView* /*columns*/, std::uint64_t row) {
  return task.first + static_cast<std::int64_t>(row);
}

// The text is a column whose rows still have their line ends.
__device__ inline Str record_at(LineSource /*source*/, const DeviceTask& /*task*/,
                                const ColumnView* columns, std::uint64_t row) {
  const Str line = read_row<Str>(columns, row);
  const bool crlf = line.size() > 1 && line[line.size() - 2] == '\r';
  return {line.data(), line.size() - (crlf ? 2 : 1)};
}

template <class T>
__device__ T record_at(BatchSource<T> /*source*/, const DeviceTask& /*task*/,
                       const ColumnView* columns, std::uint64_t row) {
  return read_row<T>(columns, row);
}

template <class T>
__device__ const T& record_at(EntrySource<T> /*source*/, const DeviceTask& task,
                              const ColumnView* /*columns*/, std::uint64_t row) {
  return static_cast<const T*>(task.entries)[task.order != nullptr ? task.order[row] : row];
}

template <class Source>
inline constexpr unsigned kWidestPack = 1;
template <class T>
inline constexpr unsigned kWidestPack<BatchSource<T>> = kPackOf<T>;

// A thread takes `Size` neighbouring records at a time.
template <class Source, class Steps, unsigned Size>
class Feed {
 public:
  using Record = typename Source::Record;
  using Input = Columns<std::conditional_t<kIsA<Source, EntrySource>, char, Record>>;
  static constexpr unsigned kPack = Size;

  template <class Stage>
  __device__ Feed(const Stage& stage, const DeviceTask& task, const Input& input)
      : steps_(steps_of(stage)), task_(task), columns_(input.all) {}

  __device__ std::uint64_t packs() const { return (task_.records + Size - 1) / Size; }

  __device__ unsigned records_in(std::uint64_t pack) const {
    const std::uint64_t left = task_.records - pack * Size;
    return left < Size ? static_cast<unsigned>(left) : Size;
  }

  // Calls `take(record, lane)` with what comes out of the steps, in order.
  template <class Take>
  __device__ void push(std::uint64_t pack, const Take& take) const {
    if constexpr (Size == 1) {
      push_one(record_at(Source(), task_, columns_, pack), 0, take);
    } else {
      Pack<Record, Size> loaded;
      const unsigned count = records_in(pack);
      load_pack(columns_, pack * Size, count, loaded);
      for_each_lane<Size>([&](unsigned lane) {
        if (lane < count) push_one(loaded.records[lane], lane, take);
      });
    }
  }

 private:
  static constexpr bool kHasSteps = !std::is_same_v<Steps, NoSteps>;

  template <class Stage>
  __device__ static const Steps* steps_of(const Stage& stage) {
    if constexpr (kHasSteps) {
      return &stage.steps;
    } else {
      return nullptr;
    }
  }

  template <class Take>
  __device__ void push_one(const Record& record, unsigned lane, const Take& take) const {
    if constexpr (kHasSteps) {
      steps_->push(record, [&](const auto& out) { take(out, lane); });
    } else {
      take(record, lane);
    }
  }

  const Steps* steps_;
  const DeviceTask& task_;
  const ColumnView* columns_;
};

}  // namespace hmr::detail
