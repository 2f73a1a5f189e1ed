// Maps the 64-bit words that stand for a join's keys to row numbers. Each distinct word has a slot.
//
// Words that lie close together, as the numbers of most primary keys do, are kept as a bitmap, and
// a word's slot is the number of bits before its own. That takes no hashing and little cache, and
// keys that come in order read it in order. Any other words go into a hash table with linear
// probing.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace hmr::detail {

class WordTable {
 public:
  static constexpr std::uint32_t kNoRow = UINT32_MAX;
  using Words = std::span<const std::uint64_t>;

  // For up to `rows` words from `least` to `most`.
  WordTable(std::uint32_t rows, std::uint64_t least, std::uint64_t most);

  // A table is filled in three steps. Many threads may call the first at once, and then the third.
  // `insert` returns false if a word was there already. `number_words` returns whether the third
  // step is needed. A word that repeats is left with no row in particular.
  bool insert(Words words, std::uint32_t first_row);
  bool number_words();
  void set_rows(Words words, std::uint32_t first_row);

  // Writes the row of each word, or kNoRow.
  void find_rows(Words words, std::uint32_t* out) const;

  // The rest serves to choose the rows of repeated words. Those given here must be in the table.
  [[nodiscard]] std::uint32_t slots() const { return slots_; }
  void find_slots(Words words, std::uint32_t* out) const;
  void clear_rows();
  std::uint32_t exchange_row(std::uint32_t slot, std::uint32_t row) {
    std::uint32_t& held = is_dense() ? dense_rows_[slot] : entries_[slot].row_plus_one;
    return std::exchange(held, row + 1) - 1;
  }

  [[nodiscard]] std::uint64_t bytes() const;

 private:
  struct Block {
    std::uint64_t bits;
    std::uint64_t bits_before;
  };
  struct Entry {
    std::uint64_t word;  // zero if the slot is empty
    std::uint32_t row_plus_one;
  };
  struct Free {
    std::size_t bytes;
    void operator()(void* memory) const;
  };
  template <class T>
  using Zeroed = std::unique_ptr<T[], Free>;

  template <class T>
  static Zeroed<T> allocate(std::size_t count);
  [[nodiscard]] bool is_dense() const { return blocks_ != nullptr; }
  // Both call `visit(index, slot)` for each word, with the slot where it is or would be.
  template <class Visit>
  void for_each_rank(Words words, const Visit& visit) const;
  template <class Visit>
  void for_each_home(Words words, const Visit& visit) const;
  [[nodiscard]] std::uint32_t probe(std::uint64_t word, std::uint32_t home) const;

  std::uint64_t least_;
  std::uint64_t extent_;
  std::uint32_t slots_ = 0;
  Zeroed<Block> blocks_;
  Zeroed<std::uint32_t> dense_rows_;  // by slot, each plus one; a last slot is for absent words
  Zeroed<Entry> entries_;             // the last slot is for the word zero
};

}  // namespace hmr::detail
