// The untyped kernels that build and probe a join's index. Each struct is the argument of one
// kernel, and every pointer in it is to device memory.
#pragma once

#include <cstdint>

#include "gpu/kernels/key_kernels.hpp"

namespace hmr::detail {

// A hash table with linear probing and a slot for each distinct key. A slot is one word, so that a
// single compare-and-swap claims it: a tag of 32 bits, and below it an entry's number plus one.
//
// An entry is a row if the keys are unique. Otherwise it is a position in `rows`, which lists the
// rows of each slot together and in ascending order. A key with any number of rows thus costs one
// slot, and its matches come in the order that they have on a CPU.
struct JoinTable {
  enum Tags : std::uint8_t {
    kHashes,   // the keys of equal tags must be compared
    kOffsets,  // of a scalar key from the least, so they tell all keys apart
    kSlots,    // the same, where they are so dense that they serve as the slots' numbers
  };

  DeviceKey key;
  Tags tags = kHashes;
  WordRange range{};
  std::uint64_t hash_mask = UINT64_MAX;
  std::uint64_t* slots = nullptr;
  std::uint32_t slot_count = 0;  // even, unless the tags are the slots
  const std::uint32_t* rows = nullptr;
  std::uint32_t* run_ends = nullptr;  // by slot, where its rows end in `rows`
};

// The slots must be zero.
struct InsertKeys {
  JoinTable table;
  std::uint32_t* has_repeats;
};

struct FindSlots {
  JoinTable table;
  std::uint32_t* slot_of_row;
};

// Points the slots at their runs in `rows`. `sorted_slots` has the slot of each of those.
struct LinkRuns {
  JoinTable table;
  const std::uint32_t* sorted_slots;
};

struct Probe {
  JoinTable table;
  DeviceKey key;
  bool keeps_matched;
  bool keeps_unmatched;
  std::uint8_t* marks;  // by indexed row, set if it has a match; may be null
};

// Chooses each kept probe row, with its first match.
struct ChooseMatches {
  Probe probe;
  RowChoices choices;
};

// For a table with `rows`: writes each probe row's first entry, and its number of result rows.
struct CountMatches {
  Probe probe;
  std::uint32_t* entries;
  std::uint64_t* counts;
};

// Each thread finds the probe row of one result row, so a key with many matches delays no thread.
struct ListMatches {
  const std::uint32_t* entries;
  const std::uint64_t* ends;  // the counts after a scan
  std::uint64_t probe_rows;
  const std::uint32_t* indexed_rows;
  std::uint64_t matches;
  std::array<std::uint32_t*, kSides> lists;
};

// Chooses the indexed rows from `first_row` on whose marks are as wanted.
struct ChooseByMarks {
  const std::uint8_t* marks;  // of those rows alone
  std::uint32_t first_row;
  bool wants_mark;
  RowChoices choices;
};

}  // namespace hmr::detail
