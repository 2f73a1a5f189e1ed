// A map from 64-bit keys, such as ids, to words that are not zero. If the keys lie close together,
// as they do in most files, it is a plain array. Otherwise it is a hash table with linear probing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <hmr/runtime/graph.hpp>

#include "base/arithmetic.hpp"

namespace hmr::detail {

class alignas(64) IdTable {
 public:
  IdTable() = default;
  // The table will be used about `uses` times, with keys from `least` to `greatest`.
  IdTable(const Engine& engine, std::uint64_t least, std::uint64_t greatest, std::uint64_t uses)
      : engine_(&engine), least_(least), is_direct_(greatest - least < uses) {
    allocate(is_direct_ ? greatest - least + 1 : 2 * kFirstSlots);
  }

  // The word of a new key is zero, and the caller must change it.
  std::uint64_t& operator[](std::uint64_t key) {
    if (is_direct_) return words_[key - least_];
    if (4 * keys_ >= words_.size()) grow();
    const std::size_t slot = slot_of(key);
    keys_ += words_[slot] == 0 ? 1 : 0;
    words_[slot + 1] = key;
    return words_[slot];
  }

  [[nodiscard]] std::uint64_t at(std::uint64_t key) const {
    return words_[is_direct_ ? key - least_ : slot_of(key)];
  }

  void prefetch(std::uint64_t key) const {
    __builtin_prefetch(&words_[is_direct_ ? key - least_ : home_of(key)]);
  }

  // Calls `visit(key, word)` for each key.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t at = 0; at < words_.size(); at += is_direct_ ? 1 : 2) {
      if (words_[at] != 0) visit(is_direct_ ? least_ + at : words_[at + 1], words_[at]);
    }
  }

 private:
  static constexpr std::size_t kFirstSlots = 64;

  void allocate(std::size_t words) {
    claim_ = claim_memory(*engine_, words * kWord, "a table of vertices");
    words_ = LargeVector<std::uint64_t>(words);
  }

  // A slot of the hash table is a word and then its key.
  [[nodiscard]] std::size_t home_of(std::uint64_t key) const {
    return scrambled(key) & (words_.size() - 2);
  }

  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    std::size_t slot = home_of(key);
    while (words_[slot] != 0 && words_[slot + 1] != key) slot = (slot + 2) & (words_.size() - 2);
    return slot;
  }

  [[gnu::noinline]] void grow() {
    const LargeVector<std::uint64_t> old = std::move(words_);
    allocate(2 * old.size());
    for (std::size_t from = 0; from < old.size(); from += 2) {
      if (old[from] != 0) std::copy_n(&old[from], 2, &words_[slot_of(old[from + 1])]);
    }
  }

  const Engine* engine_ = nullptr;
  std::uint64_t least_ = 0;
  bool is_direct_ = true;
  std::size_t keys_ = 0;
  LargeVector<std::uint64_t> words_;
  std::shared_ptr<const void> claim_;
};

}  // namespace hmr::detail
