#pragma once

#include <concepts>
#include <cstddef>

#include <hmr/core/fail.hpp>

namespace hmr {

// A read-only view of numbers: a row whose width is known only at run time.
template <class T>
class Span {
 public:
  using value_type = T;
  using iterator = const T*;
  using const_iterator = const T*;
  static constexpr std::size_t npos = static_cast<std::size_t>(-1);

  constexpr Span() = default;
  HMR_PORTABLE constexpr Span(const T* data, std::size_t size) : data_(data), size_(size) {}
  template <std::size_t N>
  HMR_PORTABLE constexpr Span(const T (&values)[N]) : Span(values, N) {}
  template <class Contiguous>
    requires requires(const Contiguous& values) {
      { values.data() } -> std::same_as<const T*>;
    }
  HMR_PORTABLE constexpr Span(const Contiguous& values) : Span(values.data(), values.size()) {}

  [[nodiscard]] HMR_PORTABLE constexpr const T* data() const { return data_; }
  [[nodiscard]] HMR_PORTABLE constexpr std::size_t size() const { return size_; }
  [[nodiscard]] HMR_PORTABLE constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] HMR_PORTABLE constexpr const T* begin() const { return data_; }
  [[nodiscard]] HMR_PORTABLE constexpr const T* end() const { return data_ + size_; }
  [[nodiscard]] HMR_PORTABLE constexpr const T& front() const { return data_[0]; }
  [[nodiscard]] HMR_PORTABLE constexpr const T& back() const { return data_[size_ - 1]; }
  HMR_PORTABLE constexpr const T& operator[](std::size_t index) const { return data_[index]; }

  [[nodiscard]] HMR_PORTABLE constexpr const T& at(std::size_t index) const {
    detail::require(index < size_, "at: the index is past the end");
    return data_[index];
  }

  [[nodiscard]] HMR_PORTABLE constexpr Span subspan(std::size_t start,
                                                    std::size_t count = npos) const {
    detail::require(start <= size_, "subspan: the start is past the end");
    return {data_ + start, count < size_ - start ? count : size_ - start};
  }

  HMR_PORTABLE friend constexpr bool operator==(Span a, Span b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
};

template <class Contiguous>
Span(const Contiguous&) -> Span<typename Contiguous::value_type>;

}  // namespace hmr
