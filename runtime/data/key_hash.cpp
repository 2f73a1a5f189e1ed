#include "data/key_hash.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace hmr::detail {

std::vector<std::uint32_t> buckets_by_key(const Batch& batch, const Keying& keying,
                                          std::size_t buckets) {
  std::vector<std::uint64_t> hashes(batch.rows());
  keying.hashes(batch.view(), hashes.data());
  std::vector<std::uint32_t> chosen(batch.rows());
  std::ranges::transform(hashes, chosen.begin(),
                         [=](std::uint64_t hash) { return bucket_of(hash, buckets); });
  return chosen;
}

Ordering hash_ordering(const Keying& keying) {
  const auto prefixes = [](const void* of, const BatchView& batch, std::uint64_t* out) {
    static_cast<const Keying*>(of)->hashes(batch, out);
    std::transform(out, out + batch.rows, out, hash_order_word);
  };
  return {prefixes, keying.compare, &keying};
}

std::vector<std::uint64_t> lookup_words(const Batch& batch, const Keying& keying) {
  std::vector<std::uint64_t> words(batch.rows());
  keying.words(batch.view(), words.data());
  std::ranges::transform(words, words.begin(), scrambled);
  return words;
}

}  // namespace hmr::detail
