#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>

#include <hmr/core/columns.hpp>

namespace hmr {
namespace detail {

// Rows that are packed into one cell, as <hmr/abi/batch.hpp> describes.
using Packed = Span<std::uint64_t>;

template <class F, class U, class T>
struct MapWindows;

}  // namespace detail

// The values of one key, or the records of a window or a partition. It is a view, which is valid
// until the lambda that it was given to returns.
template <class T>
class Group {
 public:
  using value_type = T;

  // For a built-in number or an enum, `*it` refers to the column. Any other record is copied into
  // the iterator, so the reference lasts only until that is dereferenced again or destroyed.
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = const T&;

    Iterator() = default;
    HMR_PORTABLE Iterator(const Group* group, std::size_t index) : group_(group), index_(index) {}

    HMR_PORTABLE const T& operator*() const {
      if constexpr (detail::Scalar<T>) {
        return reinterpret_cast<const T*>(group_->columns_[0].values)[group_->row_of(index_)];
      } else {
        return record_.emplace((*group_)[index_]);
      }
    }
    HMR_PORTABLE const T* operator->() const { return __builtin_addressof(**this); }
    HMR_PORTABLE Iterator& operator++() {
      ++index_;
      return *this;
    }
    HMR_PORTABLE Iterator operator++(int) { return {group_, index_++}; }
    HMR_PORTABLE bool operator==(const Iterator& other) const { return index_ == other.index_; }

   private:
    const Group* group_ = nullptr;
    std::size_t index_ = 0;
    mutable std::optional<T> record_;
  };
  using iterator = Iterator;
  using const_iterator = Iterator;

  explicit Group(const detail::BatchView& batch) : size_(batch.rows) {
    for (std::size_t i = 0; i != columns_.size(); ++i) columns_[i] = batch.columns[i];
  }

  HMR_PORTABLE explicit Group(detail::Packed packed) : size_(packed[0]) {
    constexpr std::size_t kPadding = detail::packing_of(detail::kSchema<T>);
    const std::byte* at = reinterpret_cast<const std::byte*>(packed.data()) + kPadding;
#ifndef __CUDA_ARCH__
    if ((size_ & detail::kIsInPlace) != 0) {
      size_ &= ~detail::kIsInPlace;
      const auto* columns = std::bit_cast<const detail::ColumnView*>(packed[1]);
      for (std::size_t i = 0; i != columns_.size(); ++i) columns_[i] = columns[i];
      first_ = packed[2];
      return;
    }
    if ((size_ & detail::kIsMapped) != 0) {
      size_ &= ~detail::kIsMapped;
      mapped_ = std::bit_cast<const detail::MappedRows*>(packed[1]);
      at = reinterpret_cast<const std::byte*>(mapped_->words) + kPadding;
    }
#endif
    const auto take = [&](std::size_t bytes) {
      const std::byte* start = at;
      at += (bytes + kPadding - 1) / kPadding * kPadding;
      return start;
    };
    detail::for_each_index<detail::kColumnCount<T>>([&](auto index) {
      constexpr detail::ColumnType kType = detail::kColumnTypes<T>[decltype(index)::value];
      detail::ColumnView& column = columns_[decltype(index)::value];
      if constexpr (kType.is_variable()) {
        column.offsets =
            reinterpret_cast<const std::uint64_t*>(take((size_ + 1) * sizeof(std::uint64_t)));
        column.values = take(column.offsets[size_]);
      } else {
        constexpr std::size_t kRowBytes = kType.row_bytes();
        column.values = take(size_ * kRowBytes);
      }
    });
  }

  [[nodiscard]] HMR_PORTABLE std::size_t size() const { return size_; }
  [[nodiscard]] HMR_PORTABLE bool empty() const { return size_ == 0; }
  [[nodiscard]] HMR_PORTABLE Iterator begin() const { return {this, 0}; }
  [[nodiscard]] HMR_PORTABLE Iterator end() const { return {this, size_}; }
  [[nodiscard]] HMR_PORTABLE T front() const { return (*this)[0]; }
  [[nodiscard]] HMR_PORTABLE T back() const { return (*this)[size_ - 1]; }

  HMR_PORTABLE T operator[](std::size_t index) const {
    return detail::read_row<T>(columns_.data(), row_of(index));
  }

  [[nodiscard]] HMR_PORTABLE Group subgroup(std::size_t start, std::size_t count) const {
    detail::require(start <= size_ && count <= size_ - start, "subgroup: it ends past the group");
    Group part = *this;
    part.first_ += start;
    part.size_ = count;
    return part;
  }

 private:
  template <class, class, class>
  friend struct detail::MapWindows;

  // Returns the row of the columns that is about to be read.
  [[nodiscard]] HMR_PORTABLE std::size_t row_of(std::size_t index) const {
    detail::require(index < size_, "the index is past the end of the group");
#ifndef __CUDA_ARCH__
    if (mapped_ != nullptr) [[unlikely]] {
      mapped_->note_read(*mapped_);
    }
#endif
    return first_ + index;
  }

  // With no check and no mapped file, a loop over windows can be vectorized.
  [[nodiscard]] HMR_PORTABLE Group window(std::size_t start, std::size_t count) const {
    Group part = *this;
    part.first_ += start;
    part.size_ = count;
    part.mapped_ = nullptr;
    return part;
  }

  std::array<detail::ColumnView, detail::kColumnCount<T>> columns_{};
  std::size_t first_ = 0;
  std::size_t size_;
  const detail::MappedRows* mapped_ = nullptr;
};

}  // namespace hmr
