// Writes and reads the wire form of nested values without their C++ types, as ValueType describes
// it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <hmr/runtime/value_type.hpp>

#include "base/buffer.hpp"
#include "base/copy_short.hpp"

namespace hmr::detail {

// Each cell of a column starts at a multiple of this, from which its runs are aligned.
inline constexpr std::size_t kCellAlignment = alignof(std::max_align_t);

class WireBuffer {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view text() const { return {bytes_.chars(), size_}; }
  [[nodiscard]] const Buffer& bytes() const { return bytes_; }
  void clear() { size_ = 0; }
  void truncate(std::size_t size) { size_ = size; }

  void reserve(std::size_t count) {
    if (size_ + count > bytes_.size()) [[unlikely]]
      bytes_.grow(2 * (size_ + count) + kFirstBytes, size_);
  }
  // Returns room for `count` more bytes, which lasts until the next call.
  std::byte* extend(std::size_t count) {
    reserve(count);
    return bytes_.data() + std::exchange(size_, size_ + count);
  }

  void put(std::string_view bytes) {
    copy_short(extend(bytes.size()), reinterpret_cast<const std::byte*>(bytes.data()),
               bytes.size());
  }
  void put_flag(bool flag) { *extend(1) = std::byte{flag}; }
  void put_zeros(std::size_t count) { std::fill_n(extend(count), count, std::byte{0}); }
  // Returns its place, at which `set_count` can change it.
  std::size_t put_count(std::uint64_t count) {
    std::memcpy(extend(sizeof(count)), &count, sizeof(count));
    return size_ - sizeof(count);
  }
  void set_count(std::size_t place, std::uint64_t count) const {
    std::memcpy(bytes_.data() + place, &count, sizeof(count));
  }
  // `to` is at most kCellAlignment.
  void align(std::size_t to) {
    reserve(kCellAlignment);
    std::memset(bytes_.data() + size_, 0, kCellAlignment);
    size_ += (0 - size_) & (to - 1);
  }

 private:
  static constexpr std::size_t kFirstBytes = 256;

  Buffer bytes_;
  std::size_t size_ = 0;
};

// The bytes that it reads must be aligned as a cell is.
class WireCursor {
 public:
  explicit WireCursor(std::string_view bytes) : at_(bytes.data()) {}

  std::string_view take(std::size_t count) { return {std::exchange(at_, at_ + count), count}; }
  bool take_flag() { return take(1).front() != 0; }

  // The number of a list's or a map's elements.
  std::uint64_t take_length(const ValueType& type) {
    std::uint64_t count = type.length;
    if (type.has_count()) std::memcpy(&count, take(sizeof(count)).data(), sizeof(count));
    return count;
  }

  // All the bytes of a scalar, a text or a run. An array of characters ends at its first zero.
  std::string_view take_flat(const ValueType& type) {
    const std::size_t width = type.scalar.column.element_bytes;
    if (type.kind == ValueType::kScalar) return take(width);
    const std::uint64_t count = take_length(type);
    if (type.has_count()) at_ += (0 - reinterpret_cast<std::uintptr_t>(at_)) & (width - 1);
    const std::string_view bytes = take(count * width);
    return type.kind == ValueType::kText && !type.has_count() && count > 1
               ? bytes.substr(0, bytes.find('\0'))
               : bytes;
  }

 private:
  const char* at_;
};

// Whether a text of this size fits a kText.
inline bool fits_text(const ValueType& type, std::size_t size) {
  return type.has_count() || (type.length == 1 ? size == 1 : size <= type.length);
}

// Writes a scalar, a text that fits, or a run of the right length.
[[gnu::always_inline]] inline void put_flat(WireBuffer& out, const ValueType& type,
                                            std::string_view bytes) {
  const std::size_t width = type.scalar.column.element_bytes;
  const bool has_count = type.kind != ValueType::kScalar && type.has_count();
  if (has_count) out.put_count(type.kind == ValueType::kText ? bytes.size() : bytes.size() / width);
  if (has_count && width != 1) out.align(width);
  out.put(bytes);
  if (type.kind == ValueType::kText && !has_count) out.put_zeros(type.length - bytes.size());
}

// Copies one value to another place, where its runs may need other padding.
void copy_value(const ValueType& type, WireCursor& in, WireBuffer& out);

// Leaves each element once in the set that ends the buffer, whose count is at `place`. A column can
// reach a writer without ever having been a std::set.
void drop_repeated_elements(const ValueType& set, std::size_t place, WireBuffer& out);

// Notices a key that a map has twice, of which a std::map would silently keep one.
class MapKeys {
 public:
  void clear() { keys_.clear(); }
  // The key lies in the buffer from `begin` up to `end`.
  void add(std::size_t begin, std::size_t end) { keys_.emplace_back(begin, end - begin); }
  // Returns the bytes of such a key.
  [[nodiscard]] std::optional<std::string_view> find_repeated(const WireBuffer& buffer);

 private:
  std::vector<std::pair<std::size_t, std::size_t>> keys_;
};

}  // namespace hmr::detail
