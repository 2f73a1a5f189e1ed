#pragma once

#include <array>
#include <cstddef>

#include <hmr/core/str.hpp>

namespace hmr {

// A string of up to N bytes that a lambda builds without allocating. Overflow fails the job.
template <std::size_t N>
class Text {
 public:
  using value_type = char;

  // User-provided, so that `Text<N>{}` does not spend time on clearing N bytes.
  HMR_PORTABLE constexpr Text() {}  // NOLINT(modernize-use-equals-default)
  HMR_PORTABLE constexpr Text(const char* data, std::size_t size) { append({data, size}); }
  HMR_PORTABLE constexpr explicit Text(Str text) { append(text); }

  HMR_PORTABLE operator Str() const { return {data(), size_}; }

  [[nodiscard]] HMR_PORTABLE static constexpr std::size_t capacity() { return N; }
  [[nodiscard]] HMR_PORTABLE std::size_t size() const { return size_; }
  [[nodiscard]] HMR_PORTABLE bool empty() const { return size_ == 0; }
  [[nodiscard]] HMR_PORTABLE const char* data() const { return bytes_.data(); }
  [[nodiscard]] HMR_PORTABLE const char* begin() const { return data(); }
  [[nodiscard]] HMR_PORTABLE const char* end() const { return data() + size_; }
  HMR_PORTABLE char* begin() { return bytes_.data(); }
  HMR_PORTABLE char* end() { return bytes_.data() + size_; }
  HMR_PORTABLE char operator[](std::size_t index) const { return bytes_[index]; }
  HMR_PORTABLE char& operator[](std::size_t index) { return bytes_[index]; }

  HMR_PORTABLE void clear() { size_ = 0; }
  HMR_PORTABLE void pop_back() {
    detail::require(size_ != 0, "hmr::Text: pop_back on an empty text");
    --size_;
  }
  HMR_PORTABLE void push_back(char byte) { append({&byte, 1}); }
  HMR_PORTABLE Text& append(Str text) {
    detail::require(text.size() <= N - size_, "hmr::Text<N> overflowed: give it a larger N");
    char* out = end();
    for (const char byte : text) *out++ = byte;
    size_ += text.size();
    return *this;
  }
  HMR_PORTABLE Text& operator+=(Str text) { return append(text); }
  HMR_PORTABLE Text& operator+=(char byte) { return append({&byte, 1}); }

  HMR_PORTABLE friend bool operator==(const Text& a, const Text& b) { return Str(a) == Str(b); }
  HMR_PORTABLE friend bool operator==(const Text& a, Str b) { return Str(a) == b; }
  HMR_PORTABLE friend auto operator<=>(const Text& a, const Text& b) { return Str(a) <=> Str(b); }
  HMR_PORTABLE friend auto operator<=>(const Text& a, Str b) { return Str(a) <=> b; }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Text& text) {
    return out << Str(text);
  }

 private:
  std::size_t size_ = 0;
  std::array<char, N> bytes_;
};

}  // namespace hmr
