// The untyped kernels that move rows. Each struct is the argument of one kernel, and every pointer
// in it is to device memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <hmr/abi/device_kernel.hpp>

#include "base/row_sampler.hpp"

namespace hmr::detail {

// Rows have 32-bit numbers. A batch with more rows than this does not fit, and its task is halved.
inline constexpr std::uint64_t kMostDeviceRows = INT32_MAX - 1;
inline constexpr std::uint32_t kNoDeviceRow = UINT32_MAX;

// CUB's convention: with null `memory`, a call only writes how many bytes it needs.
struct Scratch {
  void* memory = nullptr;
  std::size_t* bytes = nullptr;  // on the host
};

// Replaces each word by the sum of the words up to and including it.
struct ScanWords {
  std::uint64_t* words;
  std::uint64_t count;
  Scratch scratch{};
};

// Adds one to each word. Calibration times it.
struct IncrementWords {
  std::uint64_t* words;
  std::uint64_t count;
};

// A copy within one GPU. One kernel makes thousands of these in the time that a few calls of
// cudaMemcpyAsync take.
struct Segment {
  std::byte* to;
  const std::byte* from;  // null stands for the 64-bit words 0, step, 2 * step and so on
  std::uint64_t bytes;
  std::uint64_t shift = 0;  // if not zero, the bytes are words and this is added to each
  std::uint64_t step = 0;
};

struct CopySegments {
  std::span<const Segment> segments;  // in pinned memory
};

// A part of a text, with its position in the whole.
struct TextPiece {
  const std::byte* from;
  std::uint64_t start;
  std::uint64_t lines_before;
  std::uint32_t bytes;
  char newline;
};

// Copies the pieces into `text`, and writes where each line starts and where the last one ends.
struct JoinLines {
  std::span<const TextPiece> pieces;  // in pinned memory
  std::byte* text;
  std::uint64_t* offsets;
};

// Copies one field of an array of structs into a column.
struct CopyField {
  const std::byte* first;
  std::uint64_t record_bytes;
  std::uint64_t field_bytes;
  std::uint64_t rows;
  std::byte* to;
};

// A row of a result is made of two rows, such as a probe row and its match. Each is on a side.
inline constexpr std::size_t kSides = 2;

// For each row of a result, its row on each side. A null list stands for 0, 1, 2 and so on.
struct RowLists {
  std::uint64_t count;
  std::array<const std::uint32_t*, kSides> rows{};
};

// The same for a result that has each row of side 0 at most once, and in order. A warp handles one
// tile of those rows at a time.
struct RowChoices {
  static constexpr std::uint32_t kDropped = UINT32_MAX - 1;
  static constexpr std::uint64_t kTileRows = 256;

  std::uint64_t rows;        // of side 0
  std::uint32_t* partners;   // for each of those, its row on side 1, kNoDeviceRow or kDropped
  std::uint64_t* tile_ends;  // the kept rows of each tile, and after a scan those up to its end
};

// The rows of a side from `first` on are the `count` rows of one batch. Any other row is missing,
// and reads as zeros or as an empty run.
struct SideRows {
  std::uint32_t side;
  std::uint32_t first;
  std::uint32_t count;
};

// Fills a column whose cells have 1, 2, 4, 8 or 16 bytes.
struct CellCopy {
  enum Content : std::uint8_t { kValues, kPresence, kRowNumbers };

  Content content;
  std::uint8_t bytes;
  SideRows rows;
  const std::byte* from;
  std::byte* to;
};

struct CellCopies {
  static constexpr std::size_t kMost = 32;

  std::array<CellCopy, kMost> each;
  std::uint32_t count;
};

struct CopyListedCells {
  RowLists lists;
  CellCopies copies;
};

struct CopyChosenCells {
  RowChoices choices;
  CellCopies copies;
};

// A column whose cells are runs of any length.
struct ListedRuns {
  RowLists lists;
  SideRows rows;
  DeviceColumn from;
};

struct MeasureRuns {
  ListedRuns runs;
  std::uint64_t* lengths;
};

struct CopyRuns {
  ListedRuns runs;
  DeviceColumn to;
  bool has_whole_words;  // the length of every run is a multiple of four
};

struct PackedColumn {
  DeviceColumn data;
  bool is_variable;
};

// Ranges of rows, each of which is packed into one cell as <hmr/abi/batch.hpp> describes.
struct PackedRanges {
  std::uint64_t count;
  const std::uint32_t* begins;
  const std::uint32_t* ends;
  const PackedColumn* columns = nullptr;
  std::uint32_t column_count = 0;
  std::uint32_t padding = 0;
};

struct MeasurePacked {
  PackedRanges ranges;
  std::uint64_t* lengths;
};

// Each thread writes one word, so the work is even however the sizes of the cells differ.
struct WritePacked {
  PackedRanges ranges;
  DeviceColumn to;
  std::uint64_t words;
};

// Keeps the rows that a Bernoulli sample keeps.
struct ChooseSample {
  RowChoices choices;
  std::uint64_t first_position;
  RowSampler sampler;
};

}  // namespace hmr::detail
