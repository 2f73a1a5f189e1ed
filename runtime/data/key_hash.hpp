// What untyped code derives from the keys of a batch. The key hash is the one that the typed tables
// of reduce_by_key compute on CPUs and GPUs, so every operator sends a key to the same rank.
#pragma once

#include <cstdint>
#include <vector>

#include "data/batch.hpp"

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

// Returns each row's bucket, by `bucket_of`.
std::vector<std::uint32_t> buckets_by_key(const Batch& batch, const Keying& keying,
                                          std::size_t buckets);

// Orders rows by the hashes of their keys, such that every bucket is one range. The order therefore
// does not depend on the number of buckets or ranks. `keying` must outlive the result.
Ordering hash_ordering(const Keying& keying);

// Returns the word by which a hash table finds each row's key. If `keying.equal` is null, different
// keys have different words, so the table need not compare the keys.
std::vector<std::uint64_t> lookup_words(const Batch& batch, const Keying& keying);

}  // namespace hmr::detail
