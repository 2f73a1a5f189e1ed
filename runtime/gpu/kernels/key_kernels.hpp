// The untyped kernels that hash, compare and sort keys. Each struct is the argument of one kernel,
// and every pointer in it is to device memory. A null `order` stands for the rows in their order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gpu/kernels/gather_kernels.hpp"

namespace hmr::detail {

struct KeyColumn {
  DeviceColumn data;
  ElementKind kind;
  std::uint8_t element_bytes;
  KeyPart part;
  std::uint32_t guarded;  // as in ColumnType
};

// The keys of a batch's rows.
struct DeviceKey {
  std::array<KeyColumn, kMostDeviceKeyColumns> columns;
  std::uint32_t size;
  std::uint64_t rows;
};

// A cell's order word is a 64-bit number whose order never contradicts that of the cells. Those of
// different scalars differ.
struct WordRange {
  std::uint64_t inverted_least;  // inverted, so that zeros are the empty range
  std::uint64_t most;

  [[nodiscard]] constexpr std::uint64_t least() const { return ~inverted_least; }
  [[nodiscard]] constexpr std::uint64_t extent() const { return most - least(); }
};

struct MeasureOrderWords {
  KeyColumn column;
  std::uint64_t rows;
  WordRange* range;
};

// An array of unsigned integers of 4 or 8 bytes, or with `width` 0 none.
struct Integers {
  void* data = nullptr;
  std::size_t width = 0;
};

// Writes each order word minus `least`.
struct WriteOrderWords {
  KeyColumn column;
  std::uint64_t rows;
  const std::uint32_t* order;
  std::uint64_t least;
  Integers words;
};

// Writes the `hash_order_word` of each key.
struct WriteHashWords {
  DeviceKey key;
  const std::uint32_t* order;
  std::uint64_t* words;
};

// For rows that are sorted by those words, chooses the first position of each key, with its row.
struct ChooseFirstOfKeys {
  DeviceKey key;
  const std::uint32_t* order;
  const std::uint64_t* words;
  RowChoices choices;
  std::uint32_t* has_collision;  // set if different keys have the same word
};

// Finds where each group ends, and where its rows from `second_from` on begin. The rows of a group
// ascend if there are such.
struct BoundGroups {
  std::uint64_t groups;
  const std::uint32_t* begins;
  const std::uint32_t* order;
  std::uint32_t rows;
  std::uint32_t second_from;
  std::uint32_t* middles;
  std::uint32_t* ends;
};

struct FindHashBuckets {
  DeviceKey key;
  std::uint32_t buckets;
  std::uint32_t* bucket_of_row;
};

// Does what Splitters::ranges_of does on a CPU.
struct FindRangeBuckets {
  DeviceKey key;
  std::uint64_t first_position;
  DeviceKey splitters;
  const std::uint64_t* positions;  // of the splitters
  std::uint32_t* bucket_of_row;
};

// Writes where each of the `buckets` starts among the sorted numbers, and then their end.
struct FindBucketBounds {
  const std::uint32_t* sorted;
  std::uint64_t rows;
  std::uint32_t buckets;
  std::uint64_t* bounds;
};

// CUB's stable radix sort, of keys that differ only in their lowest `bits`. The inputs do not
// change.
struct RadixSort {
  Integers keys;
  Integers values;
  void* sorted_keys;
  void* sorted_values;
  std::uint64_t count;
  unsigned bits;
  Scratch scratch{};
};

// CUB's stable merge sort, for keys of any layout. It compares the order words of the first column,
// and the keys only where those are equal.
struct MergeSort {
  struct Entry {
    std::uint64_t word;
    std::uint32_t row;
  };

  const DeviceKey* key;
  std::uint64_t rows;
  Entry* entries;  // room for one for each row
  std::uint32_t* order;
  Scratch scratch{};
};

}  // namespace hmr::detail
