// Splits text, for hmr::words and hmr::split.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <hmr/core/byte_scan.hpp>
#include <hmr/core/str.hpp>

namespace hmr {
namespace detail {

// A forward range over what a Cutter's `bool next(Str&)` yields.
template <class Cutter>
class Pieces {
 public:
  class iterator {  // NOLINT(readability-identifier-naming): as in the standard's ranges
   public:
    using iterator_category = std::input_iterator_tag;
    using iterator_concept = std::forward_iterator_tag;
    using value_type = Str;
    using difference_type = std::ptrdiff_t;
    using pointer = const Str*;
    using reference = Str;

    iterator() = default;
    HMR_PORTABLE explicit iterator(Cutter cutter) : cutter_(cutter) { ++*this; }

    HMR_PORTABLE Str operator*() const { return piece_; }
    HMR_PORTABLE const Str* operator->() const { return &piece_; }
    HMR_PORTABLE iterator& operator++() {
      done_ = !cutter_.next(piece_);
      return *this;
    }
    HMR_PORTABLE iterator operator++(int) {
      const iterator before = *this;
      ++*this;
      return before;
    }
    HMR_PORTABLE bool operator==(const iterator& other) const {
      return done_ == other.done_ && (done_ || piece_.data() == other.piece_.data());
    }

   private:
    Cutter cutter_;
    Str piece_;
    bool done_ = true;
  };

  HMR_PORTABLE constexpr explicit Pieces(Cutter cutter) : cutter_(cutter) {}
  [[nodiscard]] HMR_PORTABLE iterator begin() const { return iterator(cutter_); }
  [[nodiscard]] HMR_PORTABLE iterator end() const { return {}; }

 private:
  Cutter cutter_;
};

// Finds where words start and end in 64 bytes at a time, so a word costs two bit scans.
class WordCutter {
 public:
  WordCutter() = default;
  HMR_PORTABLE constexpr explicit WordCutter(Str text) : unread_(text.begin()), end_(text.end()) {}

  HMR_PORTABLE bool next(Str& word) {
    while (starts_ == 0) {
      if (unread_ == end_) return false;
      read_block();
    }
    const char* first = block_ + lowest_bit(starts_);
    starts_ &= starts_ - 1;
    const char* last = nullptr;
    if (ends_ != 0) [[likely]] {
      last = block_ + lowest_bit(ends_);
      ends_ &= ends_ - 1;
    } else {  // the word runs out of the block
      while (unread_ != end_ && !IsSpace{}(*unread_)) ++unread_;
      last = unread_;
    }
    word = Str(first, static_cast<std::size_t>(last - first));
    return true;
  }

 private:
  HMR_PORTABLE void read_block() {
    const auto left = static_cast<std::size_t>(end_ - unread_);
    const std::size_t count = left < 64 ? left : 64;
    const std::uint64_t in_word =
        ~match_mask<64>(unread_, left, IsSpace{}) & (UINT64_MAX >> (64 - count));
    starts_ = in_word & ~(in_word << 1);
    ends_ = ~in_word & (in_word << 1);
    block_ = unread_;
    unread_ += count;
  }

  const char* block_ = nullptr;
  const char* unread_ = nullptr;
  const char* end_ = nullptr;
  std::uint64_t starts_ = 0;
  std::uint64_t ends_ = 0;
};

// Finds the separators of 32 bytes at a time, so a field costs one bit scan.
class FieldCutter {
 public:
  FieldCutter() = default;
  HMR_PORTABLE constexpr FieldCutter(Str text, char separator)
      : text_(text), separator_(separator) {}

  HMR_PORTABLE bool next(Str& field) {
    if (start_ > text_.size()) return false;
    for (; separators_ == 0 && scanned_ < text_.size(); scanned_ += kBlock) {
      separators_ =
          match_mask<kBlock>(text_.data() + scanned_, text_.size() - scanned_, IsByte{separator_});
    }
    const std::size_t last =
        separators_ == 0 ? text_.size() : scanned_ - kBlock + lowest_bit(separators_);
    separators_ &= separators_ - 1;
    field = Str(text_.data() + start_, last - start_);
    start_ = last + 1;
    return true;
  }

 private:
  static constexpr std::size_t kBlock = 32;

  Str text_;
  std::size_t start_ = 0;
  std::size_t scanned_ = 0;
  std::uint64_t separators_ = 0;  // those after `start_` in the last block that was scanned
  char separator_ = 0;
};

}  // namespace detail

// The non-empty pieces between ASCII white space.
HMR_PORTABLE inline detail::Pieces<detail::WordCutter> words(Str text) {
  return detail::Pieces<detail::WordCutter>(detail::WordCutter(text));
}

// All pieces between separators, empty ones too.
HMR_PORTABLE inline detail::Pieces<detail::FieldCutter> split(Str text, char separator) {
  return detail::Pieces<detail::FieldCutter>(detail::FieldCutter(text, separator));
}

}  // namespace hmr
