// Serializes the runtime's own small messages. A struct must be trivially copyable, or list its
// members in `auto fields() { return std::tie(...); }`.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/buffer.hpp"
#include "base/check.hpp"

namespace hmr::detail {
namespace packing {

// One walk serves both directions: `copy(data, size)` either writes or fills `data`.
template <class T, class Copy>
void transfer(T& value, const Copy& copy) {
  if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... fields) { (transfer(fields, copy), ...); }, value.fields());
  } else if constexpr (requires { value.resize(0); }) {
    std::uint64_t size = value.size();
    transfer(size, copy);
    value.resize(size);
    for (auto& element : value) transfer(element, copy);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(present, copy);
    if (present) transfer(value.has_value() ? *value : value.emplace(), copy);
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    copy(&value, sizeof(T));
  }
}

}  // namespace packing

template <class T>
Buffer pack(T value) {
  std::string bytes;
  packing::transfer(value, [&](const void* data, std::size_t size) {
    bytes.append(static_cast<const char*>(data), size);
  });
  return Buffer::copy_of(bytes);
}

template <class T>
T unpack(const Buffer& buffer) {
  T value{};
  std::string_view unread = buffer.text();
  packing::transfer(value, [&](void* data, std::size_t size) {
    check(size <= unread.size(), "a message holds what its receiver expects");
    std::memcpy(data, unread.data(), size);
    unread.remove_prefix(size);
  });
  return value;
}

// Concatenates buffers such that `split_buffers` can take them apart without a copy.
Buffer join_buffers(const std::vector<Buffer>& parts);
std::vector<Buffer> split_buffers(const Buffer& joined);

}  // namespace hmr::detail
