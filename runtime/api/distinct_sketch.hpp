// The state of approx_count_distinct: a HyperLogLog sketch with 16,384 registers, whose standard
// error is 0.8%. Up to 1,024 values it lists their hashes instead, and so is exact.
#pragma once

#include <cstdint>
#include <vector>

namespace hmr::detail {

using DistinctSketch = std::vector<std::uint64_t>;

void add_to_sketch(DistinctSketch& sketch, std::uint64_t hash);
void merge_sketches(DistinctSketch& sketch, const DistinctSketch& other);
std::int64_t estimate_distinct(const DistinctSketch& sketch);

}  // namespace hmr::detail
