// Whether a stored dataset is partitioned by key, as a Spark RDD with a partitioner is.
//
// There is one key hash and one owner function. A key's rank follows from its hash and the number
// of ranks alone, whatever the number of buckets. So any two datasets that are partitioned by keys
// of one type have their equal keys on the same rank.
#pragma once

#include <cstdint>

namespace hmr::detail {

struct Partitioning {
  // The buckets of the shuffle that partitioned the rows, a multiple of the number of ranks. It is
  // zero if the rows may lie anywhere.
  std::uint32_t buckets = 0;
  bool has_unique_keys = false;

  [[nodiscard]] bool is_by_key() const { return buckets != 0; }
};

}  // namespace hmr::detail
