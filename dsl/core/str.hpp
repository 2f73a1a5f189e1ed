#pragma once

#include <compare>
#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>

#include <hmr/core/byte_scan.hpp>
#include <hmr/core/fail.hpp>

namespace hmr {

// A read-only view of bytes that behaves the same on every device. It compares bytewise.
class Str {
 public:
  using value_type = char;
  using iterator = const char*;
  using const_iterator = const char*;
  static constexpr std::size_t npos = static_cast<std::size_t>(-1);

  constexpr Str() = default;
  HMR_PORTABLE constexpr Str(const char* data, std::size_t size) : data_(data), size_(size) {}
  HMR_PORTABLE constexpr Str(const char* terminated) : data_(terminated) {
#ifdef __CUDACC__
    while (terminated[size_] != '\0') ++size_;
#else
    size_ = __builtin_strlen(terminated);  // which, unlike a loop, is a constant for any literal
#endif
  }
  constexpr Str(std::string_view text) : data_(text.data()), size_(text.size()) {}
  Str(const std::string& text) : data_(text.data()), size_(text.size()) {}

  constexpr operator std::string_view() const { return {data_, size_}; }

  [[nodiscard]] HMR_PORTABLE constexpr const char* data() const { return data_; }
  [[nodiscard]] HMR_PORTABLE constexpr std::size_t size() const { return size_; }
  [[nodiscard]] HMR_PORTABLE constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] HMR_PORTABLE constexpr const char* begin() const { return data_; }
  [[nodiscard]] HMR_PORTABLE constexpr const char* end() const { return data_ + size_; }
  [[nodiscard]] HMR_PORTABLE constexpr char front() const { return data_[0]; }
  [[nodiscard]] HMR_PORTABLE constexpr char back() const { return data_[size_ - 1]; }
  HMR_PORTABLE constexpr const char& operator[](std::size_t index) const { return data_[index]; }

  [[nodiscard]] HMR_PORTABLE constexpr char at(std::size_t index) const {
    detail::require(index < size_, "at: the index is past the end");
    return data_[index];
  }

  [[nodiscard]] HMR_PORTABLE constexpr Str substr(std::size_t start,
                                                  std::size_t count = npos) const {
    detail::require(start <= size_, "substr: the start is past the end");
    return {data_ + start, count < size_ - start ? count : size_ - start};
  }

  // Without ASCII white space at its ends.
  [[nodiscard]] HMR_PORTABLE Str trimmed() const {
    const detail::IsSpace is_space;
    Str rest = *this;
    while (!rest.empty() && is_space(rest.back())) --rest.size_;
    while (!rest.empty() && is_space(rest.front())) rest = {rest.data_ + 1, rest.size_ - 1};
    return rest;
  }

  [[nodiscard]] HMR_PORTABLE std::size_t find(char byte, std::size_t start = 0) const {
    constexpr std::size_t kStride = 32;
    for (; start < size_; start += kStride) {
      const auto hits =
          detail::match_mask<kStride>(data_ + start, size_ - start, detail::IsByte{byte});
      if (hits != 0) return start + detail::lowest_bit(hits);
    }
    return npos;
  }

  [[nodiscard]] HMR_PORTABLE std::size_t find(Str needle, std::size_t start = 0) const {
    if (needle.empty()) return start <= size_ ? start : npos;
    if (needle.size_ > size_) return npos;
    // Few places have both the first and the last byte of the needle.
    constexpr std::size_t kStride = 32;
    for (const std::size_t end = size_ - needle.size_ + 1; start < end; start += kStride) {
      const char* const first = data_ + start;
      std::uint64_t hits =
          detail::match_mask<kStride>(first, end - start, detail::IsByte{needle.front()}) &
          detail::match_mask<kStride>(first + needle.size_ - 1, end - start,
                                      detail::IsByte{needle.back()});
      for (; hits != 0; hits &= hits - 1) {
        const std::size_t found = start + detail::lowest_bit(hits);
        if (Str(data_ + found, needle.size_) == needle) return found;
      }
    }
    return npos;
  }

  // NOLINTBEGIN(readability-container-contains)
  [[nodiscard]] HMR_PORTABLE bool contains(char byte) const { return find(byte) != npos; }
  [[nodiscard]] HMR_PORTABLE bool contains(Str needle) const { return find(needle) != npos; }
  // NOLINTEND(readability-container-contains)

  [[nodiscard]] HMR_PORTABLE constexpr std::size_t rfind(char byte, std::size_t last = npos) const {
    return rfind(Str(&byte, 1), last);
  }

  [[nodiscard]] HMR_PORTABLE constexpr std::size_t rfind(Str needle,
                                                         std::size_t last = npos) const {
    if (needle.size_ > size_) return npos;
    const std::size_t last_fit = size_ - needle.size_;
    for (std::size_t i = (last < last_fit ? last : last_fit) + 1; i-- > 0;) {
      if (Str(data_ + i, needle.size_) == needle) return i;
    }
    return npos;
  }

  [[nodiscard]] HMR_PORTABLE constexpr bool starts_with(Str prefix) const {
    return size_ >= prefix.size_ && Str(data_, prefix.size_) == prefix;
  }
  [[nodiscard]] HMR_PORTABLE constexpr bool ends_with(Str suffix) const {
    return size_ >= suffix.size_ && Str(end() - suffix.size_, suffix.size_) == suffix;
  }
  [[nodiscard]] HMR_PORTABLE constexpr bool starts_with(char byte) const {
    return !empty() && front() == byte;
  }
  [[nodiscard]] HMR_PORTABLE constexpr bool ends_with(char byte) const {
    return !empty() && back() == byte;
  }

  // Negative, zero or positive.
  [[nodiscard]] HMR_PORTABLE constexpr int compare(Str other) const {
#ifdef __CUDA_ARCH__
    for (std::size_t i = 0; i < size_ && i < other.size_; ++i) {
      const int gap = static_cast<unsigned char>(data_[i]) - static_cast<unsigned char>(other[i]);
      if (gap != 0) return gap;
    }
    return int{size_ > other.size_} - int{size_ < other.size_};
#else
    return std::string_view(*this).compare(other);
#endif
  }

  HMR_PORTABLE friend constexpr bool operator==(Str a, Str b) {
    return a.size_ == b.size_ && a.compare(b) == 0;
  }
  HMR_PORTABLE friend constexpr std::strong_ordering operator<=>(Str a, Str b) {
    return a.compare(b) <=> 0;
  }
  // Exact matches, or a comparison with a std::string_view would be ambiguous.
  template <std::same_as<std::string_view> View>
  friend constexpr bool operator==(Str a, View b) {
    return a == Str(b);
  }
  template <std::same_as<std::string_view> View>
  friend constexpr std::strong_ordering operator<=>(Str a, View b) {
    return a <=> Str(b);
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      Str text) {
    return out << std::string_view(text);
  }

 private:
  const char* data_ = "";
  std::size_t size_ = 0;
};

// Stops the job from any device. The error names the lambda's line and the record's place.
[[noreturn]] HMR_PORTABLE inline void fail(Str why) { detail::stop(why.data(), why.size()); }

}  // namespace hmr

template <>
struct std::hash<hmr::Str> : std::hash<std::string_view> {};
