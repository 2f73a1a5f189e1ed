// Feeds a kernel's input through the steps to its sink.
//
// A warp takes a tile of neighbouring records at a time, and each lane a pack of one to four of
// them. A Loader has the part that depends on the source.
#pragma once

#include <cstdint>

#include <hmr/cuda/enter_kernel.cuh>
#include <hmr/cuda/packs.cuh>
#include <hmr/cuda/tile.cuh>

namespace hmr::detail {

// What an earlier kernel of the task has left in DeviceTask::entries.
template <class T>
struct EntrySource {
  using Record = T;
};

// For a source that has no columns. Its records are made of their numbers.
class NumberLoader {
 public:
  using Columns = char;

  __device__ NumberLoader(const DeviceTask& task, const InputColumn* /*columns*/) : task_(task) {}
  __device__ void load(std::uint64_t first, unsigned /*records*/) { first_ = first; }
  __device__ static const std::byte* origin(const void* /*address*/) { return nullptr; }

 protected:
  const DeviceTask& task_;
  std::uint64_t first_ = 0;
};

// `load` is for the whole warp. `visit(i, take)` calls `take` with record i of the lane's pack.
template <class Source, unsigned Size>
struct Loader;

template <>
struct Loader<RangeSource, 1> : NumberLoader {
  using NumberLoader::NumberLoader;

  __device__ void visit(unsigned /*i*/, const auto& take) const {
    take(static_cast<std::int64_t>(task_.first + first_ + lane_id()));
  }
};

template <class T>
struct Loader<EntrySource<T>, 1> : NumberLoader {
  using NumberLoader::NumberLoader;

  __device__ void visit(unsigned /*i*/, const auto& take) const {
    take(static_cast<const T*>(task_.entries)[first_ + lane_id()]);
  }
};

template <class T>
struct Loader<BatchSource<T>, 1> : Tile<T> {
  using Columns = T;
  using Tile<T>::Tile;

  __device__ void visit(unsigned /*i*/, const auto& take) const { take(this->record()); }
};

// The text is a column whose rows still have their line ends.
template <>
struct Loader<LineSource, 1> : Tile<Str> {
  using Columns = Str;
  using Tile::Tile;

  __device__ void visit(unsigned /*i*/, const auto& take) const {
    const Str line = record();
    const bool crlf = line.size() > 1 && line[line.size() - 2] == '\r';
    take(Str(line.data(), line.size() - (crlf ? 2 : 1)));
  }
};

template <class T, unsigned Size>
struct Loader<BatchSource<T>, Size> {
  using Columns = T;

  __device__ Loader(const DeviceTask& /*task*/, const InputColumn* columns) : columns(columns) {}
  __device__ void load(std::uint64_t first, unsigned records) {
    if (lane_id() * Size < records) pack.load(columns, first + lane_id() * Size);
  }
  __device__ void visit(unsigned i, const auto& take) const { take(pack.get(i)); }
  __device__ static const std::byte* origin(const void* /*address*/) { return nullptr; }

  const InputColumn* columns;
  Pack<T, Size> pack;
};

template <class Source>
inline constexpr unsigned kWidestPack = 1;
template <class T>
inline constexpr unsigned kWidestPack<BatchSource<T>> = kPackOf<T>;

template <class TheSource, class TheSteps, unsigned Size>
class Feed {
 public:
  using Source = TheSource;
  using Steps = TheSteps;
  using Columns = typename Loader<Source, Size>::Columns;
  using Input = InputColumns<Columns>;
  static constexpr unsigned kPack = Size;
  static constexpr unsigned kTileRecords = Size * kWarpLanes;

  template <class Stage>
  __device__ Feed(const Stage& stage, const DeviceTask& task, const Input& input)
      : steps_(steps_of(stage)), records_(task.records), loader_(task, input.all) {}

  __device__ std::uint64_t tiles() const { return (records_ + kTileRecords - 1) / kTileRecords; }

  // The whole warp calls it. A tile past the end is empty.
  __device__ void load(std::uint64_t tile) {
    first_ = tile * kTileRecords;
    const std::uint64_t left = first_ < records_ ? records_ - first_ : 0;
    count_ = left < kTileRecords ? static_cast<unsigned>(left) : kTileRecords;
    if (count_ != 0) loader_.load(first_, count_);
  }

  // Loads the tiles that fall to this warp, and calls `process` after each.
  template <class Process>
  __device__ void for_each_tile(const Process& process) {
#pragma unroll 1
    for (std::uint64_t tile = grid_warp(); tile < tiles(); tile += grid_warps()) {
      load(tile);
      process();
    }
  }

  // Both are about the lane's pack.
  __device__ bool has_records() const { return lane_id() * Size < count_; }
  __device__ std::uint64_t first_record() const { return first_ + lane_id() * Size; }

  // Calls `take(record, i)`, in order, with what the steps make of each record i of the pack.
  template <class Take>
  __device__ void push(const Take& take) const {
    for_each_in_pack<Size>([&](unsigned i) {
      if (lane_id() * Size + i >= count_) return;
      loader_.visit(i, [&](const typename Source::Record& record) {
        if constexpr (kHasSteps) {
          steps_->push(record, [&](const auto& out) { take(out, i); });
        } else {
          take(record, i);
        }
      });
    });
  }

  // If `address` is in the tile's copy of the input: the same byte in global memory. Else null.
  __device__ const std::byte* origin(const void* address) const { return loader_.origin(address); }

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

  const Steps* steps_;
  std::uint64_t records_;
  std::uint64_t first_ = 0;
  unsigned count_ = 0;
  Loader<Source, Size> loader_;
};

// What the runtime must know to launch a kernel that reads through this feed.
template <class Stage, class Feed, class Kernel>
KernelCode code_of(Kernel* kernel, std::size_t block_bytes = 0) {
  return {reinterpret_cast<const void*>(kernel), kSchema<typename Feed::Columns>, Feed::kPack,
          shared_stage_bytes<Stage>(), static_cast<std::uint32_t>(block_bytes)};
}

}  // namespace hmr::detail
