// The arguments of a stage's CUDA kernels, and the table by which they register with the runtime.
//
// Each kernel is a __global__ function of (stage, DeviceTask, InputColumn[], OutputColumn[]): the
// captures, the task, the columns to read and the columns to write. Columns are aligned and padded
// to 64 bytes. A kernel allocates nothing, and works with any number of blocks and any number of
// warps in a block.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

inline constexpr unsigned kWarpLanes = 32;
// A block has fewer threads only if shared memory is short.
inline constexpr unsigned kBlockThreads = 256;

// A column in device memory. If all its rows are equally long it needs no offsets, even if its type
// is variable, and narrow rows then take half the bandwidth.
struct DeviceColumn {
  std::byte* values;
  std::uint64_t* offsets;  // null if every row has `row_bytes`
  std::uint64_t row_bytes;
};

struct InputColumn : DeviceColumn {
  // The tile into which a warp copies 32 rows, within its part of shared memory. A column with a
  // tile of size 0 is read directly from global memory.
  std::uint32_t tile_start;
  std::uint32_t tile_bytes;
};

// Whether a column is read through shared memory. Text beside other columns is not, since lambdas
// often ignore it, and the compiler then drops its loads.
constexpr bool is_tiled(Schema schema, std::size_t column) {
  const ColumnType type = schema.columns[column];
  const bool is_text = type.kind == ElementKind::kChar && type.is_variable();
  return type.elements > 1 && (!is_text || schema.size == 1);
}
// The bytes that a lane copies at a time.
constexpr unsigned tile_unit(ColumnType type) { return type.element_bytes > 4 ? 8 : 4; }
// A tile's padding is one unit after each row, and one to align its end.
constexpr unsigned tile_padding(unsigned unit) { return (kWarpLanes + 1) * unit; }

enum StopReason : std::uint8_t { kLambdaHasFailed = 1, kTableIsFull = 2, kArenaIsFull = 4 };

// The status is all zeros when a task starts.
struct DeviceStatus {
  std::uint32_t stopped;  // a bit for each StopReason
  std::uint32_t block_table_has_helped;
  std::uint64_t arena_used;
  std::uint64_t repeated;         // records whose rows overflowed a lane's buffer
  std::array<char, 240> message;  // of the lambda that failed
  std::array<CounterSum, 16> counters;
};

// A captured vector or string in global memory, with everything that the views inside it point to.
// The positions of those inner pointers follow its bytes, as 32-bit words.
struct CapturedBlock {
  const std::byte* address;
  std::uint32_t bytes;
  std::uint32_t pointer_at;  // where the stage holds the pointer to this block
  std::uint32_t inner_pointers;
};

inline constexpr std::size_t kMostSharedCaptures = 8;
inline constexpr std::size_t kMostSharedStageBytes = std::size_t{16} << 10;
inline constexpr std::size_t kSharedAlignment = 128;

// How a block's dynamic shared memory is divided. In order it holds the stage, its captures, the
// block's own area, and a part for each warp, which has a buffer for each lane and then the tiles.
struct SharedLayout {
  struct Capture {
    CapturedBlock block;
    std::uint32_t start;
  };

  std::array<Capture, kMostSharedCaptures> captures;
  std::uint32_t capture_count;
  std::uint32_t block_start;
  std::uint32_t first_warp_start;
  std::uint32_t warp_bytes;
  std::uint32_t lane_bytes;
};

// How a block's area holds copies of accumulate's sums.
struct SumsLayout {
  std::uint32_t copies;      // at most one for each warp; 0 if sums are in global memory
  std::uint32_t lanes;       // 32 if each lane has its own sums within a copy, and else 1
  std::uint32_t run_length;  // the terms that a lane collects before its warp adds them
};

// The task's hash table. Each bucket has a power of two of slots, one bucket after another.
struct TableView {
  std::uint64_t* tags;
  void* keys;
  void* values;
  std::uint64_t hash_mask;
  std::uint32_t buckets;
  std::uint32_t slot_bits;    // of a bucket
  std::uint32_t most_probes;  // before the table counts as full
  bool has_block_tables;
};

// The task of a kernel that writes rows of unknown number or size. "Extents" are a count of rows,
// followed by a count of bytes for each variable column.
struct RowTask {
  std::uint64_t capacity;  // in rows
  // Zeroed state of the decoupled look-back: a word, then extents for each turn of a block.
  std::uint64_t* look_back;
  std::uint64_t* longest;  // extents that receive each column's longest row
  std::uint64_t* bounds;   // extents before each group of input records, then the total
  std::uint32_t groups;
  std::uint32_t group_bits;  // log2 of the records in a group
};

// Every pointer is to device memory.
struct DeviceTask {
  DeviceStatus* status;
  std::uint64_t records;
  std::int64_t first;  // of a range
  void* entries;       // the totals of an accumulate, or the partial results of a reduce
  std::byte* arena;    // for the bytes of views that a reducer keeps
  std::uint64_t arena_bytes;
  SharedLayout shared;
  SumsLayout sums;
  TableView table;
  RowTask rows;
};

struct KernelCode {
  const void* entry;
  Schema input;
  std::uint32_t pack;         // the records that a thread takes at a time
  std::uint32_t stage_bytes;  // of the stage's copy in shared memory, or 0
  std::uint32_t block_bytes;  // of the block's area
};

// How many records the steps produce from one input record.
enum class Yield : std::uint8_t { kOne, kAtMostOne, kAny };

// A kernel that writes records as rows, in order.
struct RowKernel {
  KernelCode code;
  Schema schema;
  Yield yield;
  std::uint32_t lane_bytes;  // the buffer for one row of each record of a pack
  bool may_overflow;         // whether it works with a buffer of any size
};

enum class DeviceSink : std::uint8_t { kStore, kSum, kReduce, kAccumulate, kCombine, kMerge };

// Device memory for the vectors and strings that a stage has captured, on one GPU.
class CaptureHeap {
 public:
  // Writes the value's bytes into `host`, with its inner pointers based on the address `device`.
  using Fill = std::function<void(std::byte* host, std::byte* device)>;

  // Returns the value's device address. Calls `fill` only if that value is not on the GPU yet.
  virtual std::byte* place(std::uint64_t type, std::string_view wire, std::size_t bytes,
                           const Fill& fill) = 0;

 protected:
  ~CaptureHeap() = default;
};

inline constexpr std::size_t kStageArgumentBytes = 2048;

// A kernel's first argument.
struct StageArgument {
  alignas(64) std::array<std::byte, kStageArgumentBytes> bytes;
  std::uint64_t sums;  // the size given to accumulate
  // The stage's first captures, which a kernel may copy to shared memory.
  std::array<CapturedBlock, kMostSharedCaptures> blocks;
  std::size_t block_count;
};

class HandLauncher;

struct DeviceKernel {
  std::uint64_t key;  // equals Kernel::device_key() of the same stage
  const void* file;   // tells the generated files apart
  // Builds the argument from the output of Kernel::capture. Returns false if that belongs to
  // another stage.
  bool (*lay_out)(std::string_view wire, CaptureHeap&, StageArgument&);

  DeviceSink sink;
  Yield yield;  // of the steps
  // Runs the steps and the sink, unless that is a kStore.
  KernelCode sink_code;
  // For a kStore, this kernel runs the whole stage. For another sink, it writes out what
  // `sink_code` has left in a table or in the entries. If `sink_code` writes rows itself, this has
  // only their schema.
  RowKernel rows;
  std::uint32_t key_bytes;
  std::uint32_t value_bytes;  // of a pair's value, a sum or a partial result
  bool keeps_views;           // if so, the task needs an arena

  HandLauncher* by_hand = nullptr;  // a hand-written kernel that replaces all of these
};

// Called by static initializers of generated code.
void register_device_kernel(const DeviceKernel& kernel);
// Called by static initializers if a kernel recurses, since CUDA cannot then tell how much stack it
// needs. Returns true.
bool ask_for_deep_stacks();

}  // namespace hmr::detail
